"""Windows that ask something, and then close."""

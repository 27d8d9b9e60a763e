"""Which file is which, and so which picture a label belongs to."""

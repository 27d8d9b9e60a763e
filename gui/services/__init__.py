"""Work that changes the state or runs behind the window."""

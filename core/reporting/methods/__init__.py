"""The table of methods for a paper: its columns, its caption, and its text in each markup."""

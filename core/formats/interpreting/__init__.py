"""What a file's points and attributes are, decided in one place for every format."""

"""What a file's points are, decided in one place for every format."""

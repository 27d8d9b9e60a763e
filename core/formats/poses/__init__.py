"""Head poses in files: their conventions, and rows that have angles alone."""

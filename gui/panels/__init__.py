"""The docks and the status bar."""

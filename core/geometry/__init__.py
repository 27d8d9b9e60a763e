"""The plane, rotations and their conventions, and moving pixels."""

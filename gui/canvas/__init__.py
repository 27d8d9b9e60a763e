"""The picture with its faces, and the mouse on it."""

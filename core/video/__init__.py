"""Video: exact frames, and labels carried from one to the next."""

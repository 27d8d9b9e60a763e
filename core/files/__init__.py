"""Files on disk: telling that one has changed, and writing one safely."""

"""The timeline, and carrying labels through a clip."""

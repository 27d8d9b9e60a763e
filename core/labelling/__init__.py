"""What a click, a drag, an acceptance or a confirmation means."""

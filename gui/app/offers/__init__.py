"""What the window offers of its own accord, over the picture."""

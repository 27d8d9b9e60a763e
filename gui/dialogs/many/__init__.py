"""The context menu for many images or faces, and what its commands ask."""

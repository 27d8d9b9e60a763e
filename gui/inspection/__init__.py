"""From any figure to the faces behind it: the panels of the Inspect workspace."""

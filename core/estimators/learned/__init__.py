"""Points on any kind of face, learned from a few labels by ridge regressions on frozen features."""

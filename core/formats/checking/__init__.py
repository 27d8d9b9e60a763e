"""Whether imported labels lie on the faces."""

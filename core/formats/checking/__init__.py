"""Whether imported labels lie on the faces, and the options that put them there."""

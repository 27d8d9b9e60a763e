"""Annotation files in and out. `importing` and `exporting` are the way in; `registry` lists the formats."""

"""Reading tables: what their columns mean, in which units, and the faces in their rows."""

"""Following and labelling the tracks of the clip on show."""

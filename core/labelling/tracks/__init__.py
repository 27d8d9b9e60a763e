"""Following faces through a clip by their stored places, and labelling along those tracks."""

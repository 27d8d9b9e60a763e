"""Labelling yaw and pitch."""

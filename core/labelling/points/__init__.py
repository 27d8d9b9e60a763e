"""Labelling more points than two eyes."""

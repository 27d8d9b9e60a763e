"""Defining attributes, setting them on many images, and making the split."""

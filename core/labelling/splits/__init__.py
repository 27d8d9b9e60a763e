"""Dividing images into train, val and test, with nothing in one that gives away another."""

"""Sharing work between people: dealing images out, and merging two layers."""

"""Decoding video: exact frames, as a player shows them."""

"""Merging two people's labels face by face."""

"""Estimators: the protocol, the built-in ones, and running them over a project."""

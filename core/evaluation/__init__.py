"""Scoring one layer against another."""

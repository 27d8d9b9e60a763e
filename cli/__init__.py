"""The `eyeline` command."""

"""The Review workspace: many faces at once, and then each whole image."""

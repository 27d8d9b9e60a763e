"""From labels to a model, and how good that model is."""

"""The model that follows the labels, and the weights that it needs."""

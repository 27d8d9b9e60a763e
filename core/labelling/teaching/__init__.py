"""Learning while labelling: when to offer it, the model that follows the labels, and its proposals."""

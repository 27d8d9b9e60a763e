"""A Python function as an estimator."""

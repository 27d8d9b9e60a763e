"""The rvm-tree estimator in the window: its path, its training and its studies."""

ESTIMATOR = "rvm-tree"

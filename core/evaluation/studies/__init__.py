"""Studies: an estimator run over a range of one parameter, or on altered copies of the images."""

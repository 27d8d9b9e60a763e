"""Studies: an estimator run over a range of one parameter, on altered images, or cross-validated."""

"""An ONNX model of pose or points on a face crop as an estimator."""

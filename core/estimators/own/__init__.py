"""Estimators made from a user's own function or ONNX model."""

"""The engine: geometry, images, the project store, estimators, evaluation and formats."""

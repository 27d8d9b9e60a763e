"""Trained models, demo photos and the application icon."""

from pathlib import Path

RESOURCES = Path(__file__).parent

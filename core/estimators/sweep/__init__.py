"""Roll from a frontal face detector swept over angles, after Danisman and Bilasco (2016)."""

from eyeline.core.estimators.sweep.estimator import Sweep
from eyeline.core.estimators.sweep.parameters import SweepParameters

__all__ = ["Sweep", "SweepParameters"]

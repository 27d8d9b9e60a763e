"""Our own estimator: three small networks that find faces at any angle and place their eyes."""

from eyeline.core.estimators.eyenet.estimator import Eyenet, EyenetParameters

__all__ = ["Eyenet", "EyenetParameters"]

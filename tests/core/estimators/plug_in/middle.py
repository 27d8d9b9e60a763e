"""An estimator from another package, which can be told to misbehave."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from eyeline.core.estimators.base import Estimate
from eyeline.core.estimators.parameters import parameter
from eyeline.core.face import Face


class Middle:
    """Says that a face is in the middle of every image."""

    version = "1"
    presets: ClassVar = {"large": {"size": 80}}

    @dataclass(frozen=True)
    class Parameters:
        size: int = parameter(20, "Of the face.", 1, 100)
        angles: tuple[float, ...] = parameter((0.0,), "Unused.", -180, 180)
        chatty: bool = parameter(False, "Print something.")
        on_grey: str = parameter("work", "What to do with a grey image.", choices=("work", "fail", "crash"))
        seconds: float = parameter(0.0, "To spend on each image.")
        model: str = parameter("", "A file.", refers="file")

    def __init__(self, parameters):
        self.parameters = parameters

    def estimate(self, image, context=None):
        with Path(os.environ["MIDDLE_LOG"]).open("a") as log:
            print(os.getpid(), file=log)
        if self.parameters.chatty:
            print("hello", flush=True)
        time.sleep(self.parameters.seconds)
        if image.ndim == 2 and self.parameters.on_grey == "fail":
            raise ValueError("no colour")
        if image.ndim == 2 and self.parameters.on_grey == "crash":
            os._exit(1)
        x, y, shade = image.shape[1] / 2, image.shape[0] / 2, float(image.mean()) / 255
        return Estimate([Face(x=x, y=y, size=self.parameters.size, confidence=shade)], {"version": 1, "x": x})

"""An estimator from another package, which can be told to misbehave."""

import os
import re
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from eyeline.core.estimators.base import Estimate
from eyeline.core.estimators.parameters import parameter
from eyeline.core.face import Face


def face(**details):
    return Face(**{"x": 9, "y": 9, "size": 9} | details)


def fail_in_bad_unicode():
    raise ValueError("\udc80")


def hang(how):
    print("hanging", file=sys.stderr, flush=True)
    how()


ODD_ANSWERS = {
    "numpy": lambda: Estimate(
        [face(x=np.float32(1.5), yaw=np.int64(3), ignored=np.False_, person=np.str_("Ada"))] * 2,
        {
            "score": np.float32(0.5),
            np.int64(7): [np.eye(2, dtype=np.uint8), np.True_],
            "none": np.float32("nan"),
        },
    ),
    "function in trace": lambda: Estimate([face()], {"how": lambda: None}),
    "set in trace": lambda: Estimate([face()], {"seen": {1}}),
    "nan in face": lambda: Estimate([face(yaw=np.nan)]),
    "no person": lambda: Estimate([face(person=None)]),
    "bad unicode": lambda: Estimate([face(note="\udc80")]),
    "bad unicode in error": fail_in_bad_unicode,
    "box for face": lambda: Estimate([(1, 2, 3, 4)]),
    "nothing": lambda: None,
    "exit": sys.exit,
    "sleep": lambda: hang(lambda: time.sleep(100)),
    "hold the interpreter": lambda: hang(lambda: re.match("(a+)+b", "a" * 32)),
}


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
        answer: str = parameter("", "Give this odd answer on a grey image.")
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
        if image.ndim == 2 and self.parameters.answer:
            return ODD_ANSWERS[self.parameters.answer]()
        x, y, shade = image.shape[1] / 2, image.shape[0] / 2, float(image.mean()) / 255
        return Estimate([Face(x=x, y=y, size=self.parameters.size, confidence=shade)], {"version": 1, "x": x})

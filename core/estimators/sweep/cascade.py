"""The Viola-Jones detector. A Detection is (x, y, side), with x and y its centre."""

import hashlib
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TypeVar

import cv2
import cv2.data
import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Context
from eyeline.core.estimators.sweep.parameters import CASCADES
from eyeline.core.geometry.pixels import Pixels

T = TypeVar("T")
Detection = tuple[float, float, float]
Rectangle = tuple[int, int, int, int]  # OpenCV's left, top, width and height

_GROUPING_TOLERANCE = 0.2  # as inside detectMultiScale


class Cascade:
    """One instance serves one thread."""

    def __init__(self, name: str) -> None:
        built_in = Path(cv2.data.haarcascades, f"haarcascade_frontalface_{name}.xml")
        self._path = built_in if name in CASCADES else Path(name).expanduser()
        self._classifier = _load(self._path)
        self.window = max(self._classifier.getOriginalWindowSize())
        self.context = Context()

    def detect(self, pixels: Pixels, scale: float, smallest: int, largest: int = 0) -> list[Rectangle]:
        """Every window that passes, ungrouped. A `largest` of 0 sets no limit."""

        def search() -> list[Rectangle]:
            found = self._classifier.detectMultiScale(pixels, scale, 0, 0, (smallest,) * 2, (largest,) * 2)
            # OpenCV's threads report in any order.
            return sorted(map(tuple, np.asarray(found).tolist()))

        return detected(self.context, pixels, (self._path, scale, smallest, largest), search)


def detected(context: Context, pixels: Pixels, settings: Hashable, search: Callable[[], T]) -> T:
    """What `search` gives, from the context's memo if the same pixels were searched with these settings."""
    context.check()
    if context.memo is None:
        return search()
    digest = hashlib.sha256(np.ascontiguousarray(pixels).data).digest()
    return context.memo.recall((digest, pixels.shape, settings), search)


def group(rectangles: list[Rectangle], neighbours: int) -> list[Detection]:
    """The mean box of each cluster of more than `neighbours` raw detections."""
    if len(rectangles) <= neighbours:
        return []
    # OpenCV does not group at all for 0 neighbours, and drops clusters under 3 that lie inside another.
    copies = 1 if neighbours else 3
    means, _ = cv2.groupRectangles(rectangles * copies, neighbours or 1, _GROUPING_TOLERANCE)
    return [
        (left + (width - 1) / 2, top + (height - 1) / 2, max(width, height))
        for left, top, width, height in np.asarray(means).tolist()
    ]


def _load(path: Path) -> cv2.CascadeClassifier:
    classifier = cv2.CascadeClassifier()
    try:
        # From memory, because OpenCV cannot open every path that Python can.
        text = path.read_text("utf-8-sig")
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        loaded = classifier.read(storage.getFirstTopLevelNode())
    except OSError as error:
        raise EyelineError(f"cascade: cannot read the file {path}.") from error
    except (cv2.error, SystemError, UnicodeError):
        loaded = False
    if not loaded:
        raise EyelineError(f"cascade: {path.name} is not a cascade in the format of OpenCV 2.4 or later.")
    return classifier

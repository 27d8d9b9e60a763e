"""Following faces through a video, so that most frames need no search.

A frame's result rests only on the frames from the start of its stretch, which the video alone decides. So it
is the same whichever frames are asked for, in whatever order, and by whichever worker.
"""

import time
from bisect import bisect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from eyeline.core.estimators.base import Context, Estimate, Follower, Sighting
from eyeline.core.geometry.pixels import Pixels, to_grey
from eyeline.core.store.media import Media
from eyeline.core.store.records import Image

if TYPE_CHECKING:
    from eyeline.core.video.index import ClipIndex

_SAMPLES_ACROSS = 24  # the shorter side
# A sample has changed if it differs by a share of their contrast, and by more than noise. A pan changes many
# in every frame, and a cut changes a share of them more than the frame before did.
_CUT_SHARE, _CUT_CHANGE, _NOISE = 0.2, 0.5, 8


class _Place(NamedTuple):
    """How things stand after a frame."""

    frame: int
    sighting: Sighting
    samples: Pixels
    changed: float  # the share of the samples that differed from those of the frame before
    expected: int  # the most faces that a frame of this shot and stretch has had


class Following:
    """One estimator's way through videos. It is quickest when frames are asked for in order."""

    def __init__(self, estimator: Follower, media: Media, read: Callable[[Image], Pixels]) -> None:
        self._estimator, self._media, self._read = estimator, media, read
        self._place: _Place | None = None
        self._index: ClipIndex | None = None
        self._starts = [0]

    def estimate(self, image: Image, context: Context) -> tuple[Estimate, float]:
        """With the seconds that this frame alone took, without decoding."""
        if (index := self._media.clip_index(image)) is not self._index:
            self._index, self._place = index, None
            self._starts = index.stretch_starts(self._estimator.search_every) if index else [0]
        frame, place, self._place = image.frame or 0, self._place, None
        first = self._starts[bisect(self._starts, frame) - 1] if index and frame < len(index) else frame
        if place and first <= place.frame < frame:
            first = place.frame + 1
        else:
            place = None
        for number in range(first, frame):
            earlier = image._replace(frame=number)
            place = self._lead_up(place, earlier, replace(context, on_face=lambda face: None))
        pixels = self._read(image)
        started = time.perf_counter()
        self._place = self._step(place, image, pixels, context)
        return self._place.sighting.estimate(), time.perf_counter() - started

    def _lead_up(self, place: _Place | None, image: Image, context: Context) -> _Place | None:
        """A frame that fails is reported when it is itself asked for. The next one is searched."""
        with suppress(Exception):
            return self._step(place, image, self._read(image), context)
        return None

    def _step(self, place: _Place | None, image: Image, pixels: Pixels, context: Context) -> _Place:
        context.check()
        samples = _samples_of(pixels)
        changed = _changed_share(place.samples, samples) if place else 0.0
        if place and changed > place.changed + _CUT_SHARE:
            place = None
        # While a face is missing, or there is none, every frame is searched.
        is_whole = place and len(place.sighting) >= place.expected
        followed = place.sighting.follow(pixels) if place and is_whole else None
        sighting = self._estimator.search(pixels, context) if followed is None else followed
        expected = max(len(sighting), place.expected if place else 1)
        return _Place(image.frame or 0, sighting, samples, changed, expected)


def _samples_of(pixels: Pixels) -> Pixels:
    step = max(1, min(pixels.shape[:2]) // _SAMPLES_ACROSS)
    return to_grey(pixels[step // 2 :: step, step // 2 :: step].copy())


def _changed_share(before: Pixels, after: Pixels) -> float:
    least = max(_CUT_CHANGE * cv2.meanStdDev(before)[1].item(), _NOISE)
    return int(np.count_nonzero(cv2.absdiff(before, after) > least)) / after.size

"""A clip's frames, and when each is shown."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.face_table import Column, Mask, Rows
from eyeline.core.geometry.plane import Floats
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image

RATE_OF_STILLS = 25
_CODED_AHEAD = 3  # frames; an encoder may code a new shot in a later frame, and refer back to that


@dataclass(frozen=True, eq=False)
class Clip:
    """All its frames, however they are sampled. A frame's *place* is its position among them."""

    frames: list[Image]
    seconds: Floats | None = None  # numbered stills have no times
    fresh: Rows | None = None  # as `ClipIndex.fresh_frames`. Every still is

    @staticmethod
    def of(project: Project, image: Image) -> "Clip":
        if not (frames := project.clip_of(image)):
            raise EyelineError(f"{image} is not part of a clip.")
        return Clip.timed(project, frames)

    @staticmethod
    def timed(project: Project, frames: list[Image]) -> "Clip":
        """From all of a clip's frames, with what its video says of them."""
        index = project.media.clip_index(frames[0]) if frames else None
        if index and len(index) == len(frames):
            return Clip(frames, index.seconds, index.fresh_frames)
        return Clip(frames)

    @cached_property
    def times(self) -> Floats:
        """In seconds, also for numbered stills."""
        return np.arange(len(self.frames)) / RATE_OF_STILLS if self.seconds is None else self.seconds

    @cached_property
    def ids(self) -> Rows:
        return np.array([frame.id for frame in self.frames], np.intp)

    def places_of(self, image_ids: Column) -> Rows:
        order = np.argsort(self.ids)
        return np.asarray(order[self.ids[order].searchsorted(image_ids)])

    def may_cut_between(self, before: Rows, after: Rows) -> Mask:
        """For each pair of places, whether the way that the video is coded allows for a cut there."""
        if self.fresh is None:
            return np.ones(len(before), bool)
        return self.fresh.searchsorted(after + _CODED_AHEAD, "right") > self.fresh.searchsorted(
            before, "right"
        )


def clips_with(project: Project, images: Iterable[Image], everything: Iterable[Image]) -> dict[str, Clip]:
    """By name, the whole clips that these images are in. `everything` is the project's images, unsampled."""
    name_of, frames = project.sampling.clip_name, defaultdict(list)
    if wanted := set(map(name_of, images)) - {None}:
        for image in everything:
            if not image.missing and (name := name_of(image)) and name in wanted:
                frames[name].append(image)
    return {name: Clip.timed(project, each) for name, each in frames.items()}

"""Choosing the image that would teach the model most, from a sample that is estimated ahead."""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np

from eyeline.core.errors import ImageError
from eyeline.core.geometry.pixels import to_grey
from eyeline.core.geometry.plane import Floats
from eyeline.core.labelling.proposals import open_proposals
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer

SAMPLE = 24
_RENEWED = 2  # of the best candidates, after each update of the model
_REPLACED = 2  # of the worst, after each choice
_DRAWS = 50
_COMPARED_LABELS = 40  # images that were labelled before the first choice
_THUMBNAIL_SIDE = 24
_ALIKE = 0.05  # thumbnails whose correlation is within this of 1 show much the same
_NEAR_FRAMES = 25
_LEAST_NOVELTY = 0.01


class Candidate(NamedTuple):
    image: Image
    confidence: float | None  # the mean over its faces. None if nothing was found
    thumbnail: Floats


class Choice(NamedTuple):
    image: Image
    reason: str


class Scout:
    """Of one layer. One thread fills the sample, while another may `choose`, which reads no picture."""

    def __init__(self, project: Project, layer: Layer, seed: int | None = None) -> None:
        self._project, self._layer, self._random = project, layer, random.Random(seed)
        self._candidates: dict[int, Candidate] = {}
        self._chosen: list[Candidate] = []
        self._spent: set[int] = set()  # chosen, or unreadable
        self._known: dict[Image, Floats] = {}  # the thumbnails of labelled and chosen images

    def wanted(self, images: Sequence[Image], is_stale: Callable[[Image], bool]) -> Image | None:
        """What to estimate next and pass to `look_at`, or None if the sample is ready."""
        if len(ranked := self._ranked(images)) < SAMPLE and (image := self._draw(images)):
            return image
        return next((each.image for each in ranked[:_RENEWED] if is_stale(each.image)), None)

    def look_at(self, run: Layer, image: Image) -> None:
        """After the run has its result for the image."""
        project = self._project
        known: dict[Image, Floats] = {}
        labelled = list(project.face_counts(self._layer))
        for other in project.images_by_id(labelled[:: len(labelled) // _COMPARED_LABELS + 1]):
            with suppress(ImageError):
                if other not in self._known and len(known) + len(self._known) < 2 * _COMPARED_LABELS:
                    known[other] = self._thumbnail(other)
        self._known = self._known | known
        try:
            thumbnail = self._thumbnail(image)
        except ImageError:
            self._spent.add(image.id)
            return
        faces = open_proposals([], project.marks(self._layer, image), project.faces(run, image))
        confidence = float(np.mean([face.confidence or 0.0 for face in faces])) if faces else None
        self._candidates = self._candidates | {image.id: Candidate(image, confidence, thumbnail)}

    def choose(self, images: Sequence[Image], current: Image | None = None) -> Choice | None:
        """Among these images, and never the same twice. None if none is left."""
        self._spent |= {current.id} if current else set()
        if not (ranked := self._ranked(images)):
            if image := self._draw(images):
                self._spent.add(image.id)
            return image and Choice(image, "No image has been estimated yet, so this one is random.")
        best = self._best_of(ranked)
        self._chosen.append(best)
        self._spent.add(best.image.id)
        self._known = self._known | {best.image: best.thumbnail}
        self._candidates = {each.image.id: each for each in ranked[: SAMPLE - _REPLACED] if each is not best}
        if best.confidence is None:
            return Choice(
                best.image, "The model finds no face here. Label one, or press Space if it is right."
            )
        return Choice(
            best.image, f"The model has more to learn here. Its confidence is {best.confidence:.2f}."
        )

    def _best_of(self, ranked: list[Candidate]) -> Candidate:
        """Choices that got no label suggest a folder of images without faces, so those wait their turn."""
        is_fruitless = [not self._project.faces(self._layer, each.image) for each in self._chosen[-32:]]
        empties = [n for n, each in enumerate(self._chosen[-32:]) if each.confidence is None]
        pause = 4 * _last_streak([is_fruitless[n] for n in empties])
        with_faces = [each for each in ranked if each.confidence is not None]
        if not with_faces or (ranked[0].confidence is None and _is_over(pause, empties, len(is_fruitless))):
            return ranked[0]
        # False faces are the least sure of all, so after two such choices it takes a surer one.
        return with_faces[len(with_faces) // 2 if _last_streak(is_fruitless) >= 2 else 0]

    def _ranked(self, images: Sequence[Image]) -> list[Candidate]:
        candidates = self._candidates
        listed = {image.id: image for image in images if image.id in candidates}
        left = [each for id_, each in candidates.items() if listed.get(id_) == each.image]
        left = [each for each in left if self._is_open(each.image)]
        return sorted(left, key=lambda each: -(1 - (each.confidence or 0.0)) * self._novelty(each))

    def _novelty(self, candidate: Candidate) -> float:
        """From 1 down to nearly 0, for a picture or a frame that is next to a labelled or chosen one."""
        image, known = candidate.image, self._known
        likeness = max((float(other @ candidate.thumbnail) for other in known.values()), default=0.0)
        gaps = [abs((o.frame or 0) - (image.frame or 0)) for o in known if o.path == image.path]
        shares = (1 - likeness) / _ALIKE, min(gaps, default=_NEAR_FRAMES) / _NEAR_FRAMES
        return float(np.clip(shares, _LEAST_NOVELTY, 1).prod())

    def _draw(self, images: Sequence[Image]) -> Image | None:
        def is_new(image: Image) -> bool:
            return image.id not in taken and not image.missing

        taken = self._spent | self._candidates.keys()
        drawn = self._random.sample(images, min(_DRAWS, len(images)))
        if image := next((each for each in drawn if is_new(each) and self._is_open(each)), None):
            return image
        taken |= self._project.done_ids(self._layer) | self._project.face_counts(self._layer).keys()
        return self._random.choice(rest) if (rest := list(filter(is_new, images))) else None

    def _is_open(self, image: Image) -> bool:
        project, layer = self._project, self._layer
        return not (
            image.id in self._spent or project.marks(layer, image).done or project.faces(layer, image)
        )

    def _thumbnail(self, image: Image) -> Floats:
        grey = to_grey(self._project.pixels(image, 4 * _THUMBNAIL_SIDE))
        small = cv2.resize(grey, (_THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA).ravel().astype(float)
        small -= small.mean()
        return np.asarray(small / (np.linalg.norm(small) or 1.0))


def _last_streak(flags: Sequence[bool]) -> int:
    return next((number for number, flag in enumerate(reversed(flags)) if not flag), len(flags))


def _is_over(pause: int, empties: Sequence[int], chosen: int) -> bool:
    return not empties or chosen - empties[-1] > pause

"""The estimator: the three stages in turn, and their answers as faces."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from eyeline.core.estimators.base import Context, Estimate
from eyeline.core.estimators.eyenet.at_click import head_at
from eyeline.core.estimators.eyenet.close_ups import sharpened
from eyeline.core.estimators.eyenet.detector import SMALLEST_FACE, Guess, find_candidates
from eyeline.core.estimators.eyenet.faces import box_of, confidence_of, face_of
from eyeline.core.estimators.eyenet.following import Heads
from eyeline.core.estimators.eyenet.head import Head
from eyeline.core.estimators.eyenet.patches import EYE_PIXELS, EYE_SPAN
from eyeline.core.estimators.eyenet.refiner import has_face, refine
from eyeline.core.estimators.parameters import parameter
from eyeline.core.face import Face
from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.pixels import Pixels, to_grey
from eyeline.core.geometry.plane import Point, centre_of
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.scheme import FIVE, Scheme

TRACE_VERSION = 1
_LOWEST_CANDIDATE_SCORE = 0.08
_TRACED_CANDIDATES, _TRACED_SCORE = 200, 0.2
# A size is an estimate too, so a face this much under the limit is still given.
_SIZE_SLACK = 0.75


@dataclass(frozen=True)
class EyenetParameters:
    min_face: int = parameter(
        SMALLEST_FACE, "The smallest face, forehead to chin, in pixels", 8, 10_000, main=True
    )
    min_face_share: float = parameter(
        0.015, "The smallest face as a share of the image's shorter side. The larger limit holds", 0, 1
    )
    threshold: float = parameter(
        0.9,
        "How sure the refiner must be of a face. Lower finds more, with more mistakes",
        0.05,
        0.999,
        main=True,
    )
    search_every: float = parameter(
        0.5, "In a video, the most seconds between searches for new faces. 0 searches every frame", 0, 0.5
    )


class Eyenet:
    """Finds faces at any angle, with five points, yaw, pitch and how open each eye is."""

    version: ClassVar[str] = "2"
    scheme: ClassVar[Scheme] = FIVE
    Parameters: ClassVar[type[Any]] = EyenetParameters
    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {
        "portraits": {"min_face_share": 0.2},
        "crowds": {"min_face": 12, "min_face_share": 0.0},
    }

    def __init__(self, parameters: EyenetParameters | None = None) -> None:
        self.parameters = parameters or EyenetParameters()
        self.search_every = self.parameters.search_every

    def estimate(self, image: Pixels, context: Context | None = None) -> Estimate:
        return self._heads(image, context or Context()).estimate()

    def search(self, image: Pixels, context: Context) -> Heads:
        return self._heads(image, context).settled()

    def _heads(self, image: Pixels, context: Context) -> Heads:
        pyramid = Pyramid(to_grey(image), shrink=context.shrink)
        return Heads(pyramid, *self._search(pyramid, context), self.parameters.threshold, self._describe)

    def most_shrink(self, width: int, height: int) -> float:
        """The eye network looks closest, and the smallest face must still fill its patch."""
        return self._smallest(min(width, height)) * EYE_SPAN / EYE_PIXELS

    def _describe(self, found: Heads) -> Estimate:
        pyramid, candidates, heads = found.pyramid, found.candidates, found.heads
        heads = sorted((sharpened(pyramid, head) for head in heads), key=confidence_of, reverse=True)
        faces = [face_of(head) for head in heads]
        trace = {
            "version": TRACE_VERSION,
            "smallest_face": self._smallest(pyramid.shortest_side),
            "candidates": [
                _traced(*each) for each in candidates[:_TRACED_CANDIDATES] if each.score > _TRACED_SCORE
            ],
            "faces": [
                {"id": face.id, **_traced(head.frame, head.score), "eye_error": round(head.eye_error, 2)}
                for face, head in zip(faces, heads, strict=True)
            ],
        }
        return Estimate(faces, trace)

    def detect(self, image: Pixels) -> list[Face]:
        """Only each face's centre, size, coarse pose and score, for estimators that do the rest."""
        _, heads = self._search(Pyramid(to_grey(image)), Context())
        return [box_of(head) for head in heads]

    def propose_at(self, image: Pixels, point: Point) -> Face | None:
        """The face that `point` lies on, whatever its size and roll, even if `estimate` passes it over."""
        pyramid = Pyramid(to_grey(image))
        head = head_at(pyramid, complex(*point))
        return face_of(sharpened(pyramid, head)) if head else None

    def _smallest(self, shortest_side: int) -> float:
        return max(self.parameters.min_face, self.parameters.min_face_share * shortest_side)

    def _search(self, pyramid: Pyramid, context: Context) -> tuple[list[Guess], list[Head]]:
        smallest = self._smallest(pyramid.shortest_side)
        candidates = find_candidates(pyramid, smallest, _LOWEST_CANDIDATE_SCORE, has_face, context.progress)
        context.check()
        heads = refine(pyramid, candidates, self.parameters.threshold)
        if not heads and pyramid.shortest_side >= SMALLEST_FACE:
            # The detector relies on hair and outline, which a face that is already cropped lacks.
            whole = Frame(complex(*centre_of(pyramid.width, pyramid.height)), 0.9 * pyramid.shortest_side)
            heads = refine(pyramid, [Guess(whole, 0.0)], self.parameters.threshold)
        return candidates, [head for head in heads if head.frame.size >= _SIZE_SLACK * smallest]


def _traced(frame: Frame, score: float) -> dict[str, float]:
    values = {"x": frame.centre.real, "y": frame.centre.imag, "size": frame.size, "tilt": frame.tilt}
    return {**{name: round(value, 1) for name, value in values.items()}, "score": round(score, 3)}

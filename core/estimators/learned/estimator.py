"""The `learned` estimator: find the faces, place their points, and say how sure it is of each."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Context, Estimate
from eyeline.core.estimators.eyenet import Eyenet
from eyeline.core.estimators.learned.backbone.tokens import load_backbone
from eyeline.core.estimators.learned.model import Model
from eyeline.core.estimators.learned.model_file import FORMAT
from eyeline.core.estimators.learned.placing import Aligned, place
from eyeline.core.estimators.learned.search import Search
from eyeline.core.estimators.learned.turned import with_turned_box
from eyeline.core.estimators.parameters import parameter
from eyeline.core.face import Face
from eyeline.core.geometry.frame import as_xy
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Floats, Point
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.points import Points
from eyeline.core.scheme import EYES
from eyeline.core.threads import one_blas_thread

TRACE_VERSION = 1

_SURE_SCORE = 0.7
_EVEN_ODDS_ERROR = 0.04  # in face sizes: a point that is likely to be this far off has a confidence of 0.5


@dataclass(frozen=True)
class LearnedParameters:
    model: str = parameter("", "A file from `eyeline train --estimator learned`.", refers="file", main=True)
    threshold: float = parameter(
        0.45,
        "How like the labelled faces a face must be. Lower finds more, with more mistakes",
        0.05,
        0.95,
        main=True,
    )
    min_face: int = parameter(0, "The smallest face in pixels, or 0 for what the labels suggest", 0, 10_000)


class Learned:
    """Any points on any kind of face, learned from a few of your labels."""

    version: ClassVar[str] = f"1.{Eyenet.version}"  # it builds on eyenet's faces
    Parameters: ClassVar[type[Any]] = LearnedParameters
    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {}

    def __init__(self, parameters: LearnedParameters | None = None, model: Model | None = None) -> None:
        """Give a model, or parameters that name its file."""
        self.parameters = parameters or LearnedParameters()
        if not (model or self.parameters.model):
            raise EyelineError("learned needs a model. Make one with `eyeline train --estimator learned`.")
        self.model = model or FORMAT.load(Path(self.parameters.model).expanduser())
        self.scheme, self.trained_on = self.model.layout.scheme, self.model.trained_on
        load_backbone()

    @one_blas_thread()
    def estimate(self, image: Pixels, context: Context | None = None) -> Estimate:
        context, picture = context or Context(), Pyramid(image)
        search, answers = Search(self.model, picture, self.parameters.threshold, context.progress), []
        for found in search.everywhere(self.parameters.min_face):
            context.check()
            answers.append((*self._face(picture, search, found), found.score))
            context.on_face(answers[-1][0])
        answers.sort(key=lambda answer: -(answer[0].confidence or 0))
        names = [self.scheme.names[point] for point in self.model.layout.points]
        traced = [
            {"id": face.id, "score": round(score, 3), "points": dict(zip(names, sure.tolist(), strict=True))}
            for face, sure, score in answers
        ]
        return Estimate([answer[0] for answer in answers], {"version": TRACE_VERSION, "faces": traced})

    @one_blas_thread()
    def propose_at(self, image: Pixels, point: Point) -> Face | None:
        """The face that `point` lies on, even if `estimate` passes it over."""
        search = Search(self.model, picture := Pyramid(image), self.parameters.threshold)
        found = search.at(complex(*point))
        return self._face(picture, search, found)[0] if found else None

    def _face(self, picture: Pyramid, search: Search, found: Aligned) -> tuple[Face, Floats]:
        """With the confidence of each point."""
        own = list(self.model.layout.points)
        placed = place(self.model, picture, found)
        points, errors = placed.points[: len(own)], placed.errors[: len(own)]
        xy = np.full((len(self.scheme), 2), np.nan)
        xy[own] = as_xy(points)
        likeness = min(1.0, found.score / _SURE_SCORE)
        confidence = float(likeness / (1 + (errors.mean() / _EVEN_ODDS_ERROR) ** 2))
        if self.scheme == EYES:
            face = Face.from_eyes(*map(tuple, xy.tolist()), confidence=confidence)
        else:
            face = Face(points=Points.of(self.scheme, xy), confidence=confidence)
        face = with_turned_box(face, self.model.layout, placed.points, search.profile_on(found))
        return face, np.round(likeness / (1 + (errors / _EVEN_ODDS_ERROR) ** 2), 3)

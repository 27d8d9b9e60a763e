"""What a worker does with one image. It can be on any machine, and never opens the project file."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from eyeline.core.errors import Cancelled, EyelineError
from eyeline.core.estimators.base import (
    Context,
    Estimate,
    EstimateError,
    Estimator,
    Follower,
    GreyReader,
    offers,
)
from eyeline.core.estimators.following import Following
from eyeline.core.estimators.recipes import Recipe
from eyeline.core.face import Face, new_face_id
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.store.face_rows import face_from, face_row
from eyeline.core.store.identity.content import MediaFile
from eyeline.core.store.media import Media
from eyeline.core.store.records import Image, Result, Training

_SMALLEST_SIDE = 8

Answer = TypeVar("Answer")
Load = Callable[[Image], Pixels]
Timed = tuple[Estimate, float]  # with its seconds


class Question(NamedTuple):
    image: Image
    faces: Sequence[list[Face] | None] = ()  # for each estimator, from the layer that it names
    refusal: str = ""  # why the image cannot be processed


Piece = list[Question]


@dataclass(frozen=True)
class Workload(Generic[Answer]):
    """It is pickled to each worker, where `worker(root, estimators)` makes the function that answers."""

    worker: Callable[[Path, list[Estimator]], Callable[[Question], Answer]]
    root: Path
    recipes: tuple[Recipe, ...]
    name: str

    def start(self) -> Callable[[Question], Answer]:
        return self.worker(self.root, [recipe.build() for recipe in self.recipes])


class RunWorker:
    """A run's results. The window uses it too, so that it reads and follows pictures as a worker does."""

    def __init__(self, root: Path, estimators: list[Estimator], media: Media | None = None) -> None:
        [estimator], self._media = estimators, media or Media(root, steps_back=False)
        self._estimator = estimator
        self._reader = (
            estimator if isinstance(estimator, GreyReader) and offers(estimator, "most_shrink") else None
        )
        self._following = None
        if isinstance(estimator, Follower) and offers(estimator, "search") and estimator.search_every:
            self._following = Following(estimator, self._media, self._frame)

    def __call__(
        self, question: Question, context: Context | None = None, load: Load | None = None
    ) -> Result:
        """`load` may have the picture at hand already."""
        image, faces, refusal = question
        if refusal:
            return _failure(image, refusal)
        context = replace(context, faces=faces[0]) if context else Context(faces=faces[0])
        return _result(
            self._estimator, image, partial(self._estimate, image, load), context, self._media.root
        )

    def _estimate(self, image: Image, load: Load | None, context: Context) -> Timed:
        if self._following and image.frame is not None:
            return self._following.estimate(image, context)
        if self._reader:
            pixels, shrink = self._media.grey(image, self._reader.most_shrink)
            return _timed(self._estimator, image, pixels, replace(context, shrink=shrink))
        return _timed(self._estimator, image, (load or self._media.pixels)(image), context)

    def _frame(self, image: Image) -> Pixels:
        return _checked(image, self._media.grey(image)[0] if self._reader else self._media.pixels(image))


def estimate_image(
    estimator: Estimator,
    image: Image,
    load: Load,
    context: Context | None = None,
    root: Path | None = None,
) -> Result:
    """The result for exactly the pixels that `load` gives.

    It takes `root`, the project's folder, to tell whether the picture trained the estimator's model.
    """
    return _result(estimator, image, lambda own: _timed(estimator, image, load(image), own), context, root)


def _checked(image: Image, pixels: Pixels) -> Pixels:
    if min(pixels.shape[:2]) < _SMALLEST_SIDE:
        raise EyelineError(
            f"{image}: at {pixels.shape[1]} × {pixels.shape[0]} pixels it is too small to hold a face"
        )
    return pixels


def _timed(estimator: Estimator, image: Image, pixels: Pixels, context: Context) -> Timed:
    started = time.perf_counter()
    return estimator.estimate(_checked(image, pixels), context), time.perf_counter() - started


def _result(
    estimator: Estimator,
    image: Image,
    work: Callable[[Context], Timed],
    context: Context | None,
    root: Path | None,
) -> Result:
    """A failure becomes the result's error, so that the other images go on."""
    own_times: list[float] = []
    try:
        (faces, trace), seconds = work(replace(context or Context(), on_timed=own_times.append))
    except Cancelled:
        raise
    except EstimateError as error:
        return _failure(image, f"{image}: {error}")
    except EyelineError as error:
        return _failure(image, str(error) or f"{image}: the estimator failed")
    except (Exception, SystemExit) as error:
        return _failure(image, f"{image}: the estimator failed ({_cause(error)})")
    seconds = sum(own_times) if own_times else seconds
    training = _training(estimator, image, root)
    try:
        return Result(image, _plain_faces(faces), _plain_trace(trace), seconds, training=training)
    except Exception as error:
        return _failure(image, f"{image}: the estimator's answer cannot be stored ({_cause(error)})")


def _training(estimator: Estimator, image: Image, root: Path | None) -> Training:
    keys: frozenset[str] | None = getattr(estimator, "trained_on", frozenset())
    if keys is not None and not keys:
        return Training.NO
    if not (keys and root and (picture := MediaFile(root, image.path).picture)):
        return Training.UNKNOWN
    return Training.YES if picture.key(image.frame) in keys else Training.NO


def _plain_faces(faces: Iterable[Face]) -> list[Face]:
    """As they would come back from the project file, so that they can be pickled and stored."""
    plain: dict[str, Face] = {}
    for face in faces:
        if not isinstance(face, Face):
            raise TypeError(f"a {type(face).__name__} is not a Face")
        # Encoding refuses what is not text, or not valid Unicode.
        texts: dict[str, Any] = {n: str.encode(getattr(face, n)).decode() for n in ("id", "person", "note")}
        if texts["id"] in plain:
            texts["id"] = new_face_id()
        stored = face_from(face_row(0, 0, face), face.points)
        is_plain = texts["id"] == face.id and all(type(getattr(face, name)) is str for name in texts)
        plain[texts["id"]] = stored if is_plain else replace(stored, **texts)
    return list(plain.values())


def _plain_trace(trace: Any) -> Any:
    try:
        return json.loads(json.dumps(trace))
    except TypeError:  # looking through it for NumPy's values takes several times as long
        return json.loads(json.dumps(_without_numpy(trace)))


def _without_numpy(value: Any) -> Any:
    if isinstance(value, dict):
        return {_without_numpy(key): _without_numpy(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return tuple(map(_without_numpy, value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _cause(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def _failure(image: Image, why: str) -> Result:
    return Result(image, error=why.encode(errors="backslashreplace").decode())


def crashed(image: Image) -> Result:
    return _failure(image, f"{image}: its worker crashed or ran out of memory")

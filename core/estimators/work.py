"""The work of a run, in pieces that a worker on any machine can do without the project file."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eyeline.core.errors import Cancelled, EyelineError
from eyeline.core.estimators.base import Context, Estimator
from eyeline.core.estimators.runs import estimator_of, source_layer
from eyeline.core.face import Face, new_face_id
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.store import schema
from eyeline.core.store.media import Media
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Result

_SMALLEST_SIDE = 8
_FEWEST_FRAMES = 64  # in a piece, or a reader would decode through another worker's frames


class Item(NamedTuple):
    image: Image
    faces: list[Face] | None  # from the layer that the run takes its faces from
    refusal: str = ""  # why the image cannot be processed


Piece = list[Item]


class Worker:
    def __init__(self, root: Path, run: Layer) -> None:
        self._estimator, self.media = estimator_of(run), Media(root)

    def do(self, item: Item) -> Result:
        if item.refusal:
            return _failure(item.image, item.refusal)
        return estimate_image(self._estimator, item.image, self.media.pixels, Context(faces=item.faces))


def estimate_image(
    estimator: Estimator, image: Image, load: Callable[[Image], Pixels], context: Context | None = None
) -> Result:
    """One image's result. A failure becomes the result's error, so that the other images go on."""
    try:
        pixels = load(image)
        if min(pixels.shape[:2]) < _SMALLEST_SIDE:
            raise EyelineError(
                f"{image}: at {pixels.shape[1]} × {pixels.shape[0]} pixels it is too small to hold a face"
            )
        started = time.perf_counter()
        faces, trace = estimator.estimate(pixels, context or Context())
    except Cancelled:
        raise
    except EyelineError as error:
        return _failure(image, str(error) or f"{image}: the estimator failed")
    except (Exception, SystemExit) as error:
        return _failure(image, f"{image}: the estimator failed ({_cause(error)})")
    seconds = time.perf_counter() - started
    try:
        return Result(image, _plain_faces(faces), json.loads(json.dumps(_without_numpy(trace))), seconds)
    except Exception as error:
        return _failure(image, f"{image}: the estimator's answer cannot be stored ({_cause(error)})")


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
        plain[texts["id"]] = replace(schema.face_from(schema.face_row(0, 0, face)), **texts)
    return list(plain.values())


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


def pieces(project: Project, run: Layer, images: Iterable[Image], stills: int) -> Iterator[Piece]:
    """Stills go `stills` to a piece. A video is cut at key frames, so no worker decodes another's frames."""
    source = source_layer(project, run)
    for path, group in groupby(images, lambda image: None if image.frame is None else image.path):
        if path is None:
            parts: Iterable[list[Image]] = iter(lambda: list(islice(group, stills)), [])  # noqa: B023
        else:
            parts = _between_key_frames(project, list(group))
        for part in parts:
            yield [item_for(project, source, image) for image in part]


def item_for(project: Project, source: Layer | None, image: Image) -> Item:
    if source and project.marks(source, image).review:
        return Item(
            image, None, f'{image}: its faces in "{source.name}" are unconfirmed (see `eyeline confirm`)'
        )
    return Item(image, project.faces(source, image) if source else None)


def _between_key_frames(project: Project, frames: list[Image]) -> Iterator[list[Image]]:
    index = project.media.clip_index(frames[0])
    part: list[Image] = []
    for _, group in groupby(frames, lambda image: index and index.key_frame_before(image.frame or 0)):
        following = list(group)
        if part and (following[0].frame or 0) - (part[0].frame or 0) >= _FEWEST_FRAMES:
            yield part
            part = []
        part += following
    yield part

"""The work of a run, in pieces that a worker on any machine can do without the project file."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from eyeline.core.errors import Cancelled, EyelineError
from eyeline.core.estimators.base import Context, Estimator
from eyeline.core.estimators.runs import estimator_of, source_layer
from eyeline.core.face import Face
from eyeline.core.images import Pixels
from eyeline.core.media import Media
from eyeline.core.store.project import Project, Result
from eyeline.core.store.records import Image, Layer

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
            return Result(item.image, error=item.refusal)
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
        return Result(image, error=str(error))
    except Exception as error:
        cause = " ".join(str(error).split())
        return Result(image, error=f"{image}: the estimator failed ({type(error).__name__}: {cause})")
    return Result(image, faces, trace, time.perf_counter() - started)


def crashed(image: Image) -> Result:
    return Result(image, error=f"{image}: its worker crashed or ran out of memory")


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

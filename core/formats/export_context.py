"""What a format's writer works with: the images and faces to write, and a tally of what it leaves out."""

import io
import json
import os
import re
from collections import Counter, deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np
import orjson

from eyeline.core.attributes import EYE_OPENNESS, Attribute, Values
from eyeline.core.errors import ImageError
from eyeline.core.face import ANGLES, SIDES, Face
from eyeline.core.files.atomic_write import Content, OutputFile, as_bytes
from eyeline.core.files.folder import is_media
from eyeline.core.formats.details import (
    DECIMALS,
    Box,
    Details,
    escaped,
    eye_details,
    face_details,
    image_details,
)
from eyeline.core.formats.image_names import frame_ending
from eyeline.core.formats.points.landmarks import description_of
from eyeline.core.formats.poses.pose_details import CONVENTION, KEPT_ROLL, pose_details
from eyeline.core.geometry.conventions import OURS, Convention
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.points import ABSENT, VISIBLE, Landmark, Points
from eyeline.core.progress import Progress
from eyeline.core.scheme import EYES
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Marks

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NEEDS_ESCAPE = re.compile('[\0-\x1f&<>"\ud800-\udfff\ufffe\uffff]')
_XML_ESCAPES = str.maketrans(  # xml.sax.saxutils would load the whole of urllib
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
)

Made = TypeVar("Made")

json_text = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    layer: str | None = None  # by default the truth
    images: list[Image] | None = None  # by default all
    done_only: bool = False
    where: str | None = None  # a filter, such as `split=test, size>40`
    overwrite: bool = False  # even what is not an unchanged export of the same layer and images
    folder: Path | None = None  # the part of the project to export, which paths then start from
    angles: Convention | str | None = None  # such as `aflw2000`; by default ours
    points: str | Path | None = None  # a scheme's name or file; by default the layer's own
    crop_size: int = 256
    eye_distance: float = 0.3  # in a crop, as a share of its side
    eye_height: float = 0.4  # from the top, likewise
    tolerance: float = 10  # the degrees of roll that `straightened` leaves rather than resample a photo
    compare: str | None = None  # the second layer on overlays


class ExportedImage(NamedTuple):
    image: Image
    name: str  # its path from the exported folder
    faces: list[Face]
    marks: Marks
    attributes: Values
    picture_bytes: int = 0  # set for a frame that is written as a picture, which `name` is then the path of

    def details(self, also_reserved: Container[str] = ()) -> Details:
        return image_details(self.marks) | escaped(self.attributes, also_reserved)

    def file(self, name: str, content: Content) -> OutputFile:
        """A file of the export that tells of this image alone."""
        return OutputFile(name, content, [self.image.id])


@dataclass
class ExportContext:
    project: Project
    everything: list[Image]  # the project's images
    layer: Layer
    out: Path
    folder: Path  # that the files go into
    options: ExportOptions
    progress: Progress
    prefix: str = ""  # of the project's paths, which the export's leave out
    items: list[ExportedImage] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    omitted: set[int] = field(default_factory=set)  # the ids of images out of scope, changed or unreadable
    filtered: set[int] = field(default_factory=set)  # and of those that `done_only` or `where` leaves out
    faces_left_out: int = 0

    def note(self, what: str, count: int = 1) -> None:
        """Count something that the user should know was left out or changed."""
        if count:
            self.notes[what] += count

    def leave_out(self, which: str, count: int = 1) -> None:
        """Count faces that a writer was given and did not write."""
        self.note(f"{which}, left out", count)
        self.faces_left_out += count

    @cached_property
    def has_only_eyes(self) -> bool:
        return self.layer.scheme == EYES

    @cached_property
    def attributes(self) -> list[Attribute]:
        """Any run may define the eyes' openness, and in either order. It comes last, if a face has it."""
        defined, names = self.project.attributes(), EYE_OPENNESS.values()
        of_eyes = [each for name in names for each in defined if (each.name, each.holder) == (name, "face")]
        is_used = any(name in f.attributes for item in self.items for f in item.faces for name in names)
        return [each for each in defined if each not in of_eyes] + (of_eyes if is_used else [])

    @cached_property
    def description(self) -> Details:
        """The scheme and attributes, for `ImportContext.describe`. Empty for plain eyes."""
        scheme = {} if self.has_only_eyes else {"scheme": description_of(self.layer.scheme)}
        attributes = [
            {key: value for key, value in each._asdict().items() if value} for each in self.attributes
        ]
        return scheme | ({"attributes": attributes} if attributes else {})

    def landmarks(self, face: Face) -> list[Landmark | None]:
        """Its points in the layer's scheme."""
        if self.has_only_eyes:
            return [face.right_eye, face.left_eye]
        points = face.points_in(self.layer.scheme)
        pairs = zip(points.xy.tolist(), points.states.tolist(), strict=True)
        return [Landmark(x, y, state == VISIBLE) if state else None for (x, y), state in pairs]

    def loose_eyes(self, face: Face) -> Details:
        """The eyes that its points in the layer's scheme do not give, as details."""
        scheme = self.layer.scheme
        details: Details = {}
        if len(scheme.right_eye) != 1:
            points = face.points_in(scheme)
            for side in SIDES:
                if (eye := face.eye(side)) and not points.mean_of(scheme.eye(side)):
                    details |= eye_details(side, eye)
        return details

    @cached_property
    def convention(self) -> Convention | None:
        """That of the angles, unless it is ours."""
        convention = Convention.parse(self.options.angles or OURS)
        return None if convention.is_ours else convention

    def plain_details(self, face: Face) -> Details:
        details = face_details(face, (self.layer.estimator or self.layer.name) if self.layer.is_run else None)
        if not (self.convention or face.roll_offset):
            return details
        pose = pose_details(face, self.convention or OURS)  # a reader keeps the roll of a face that names one
        if "roll" in pose:
            pose[KEPT_ROLL] = pose["roll"]
        return {key: value for key, value in details.items() if key not in ANGLES} | pose

    def details(self, face: Face, also_reserved: Container[str] = ()) -> Details:
        """All that a face has besides its points and box. `also_reserved` are names that the format uses."""
        details = self.plain_details(face)
        if not self.has_only_eyes and (eyes := self.loose_eyes(face)):
            self.note("faces whose points do not give their eyes, which are written as attributes")
            details |= eyes
        if not face.attributes:
            return details
        taken = {name for name in face.attributes if name in also_reserved or name in details}
        return details | escaped(face.attributes, {*taken, CONVENTION})

    def written(self) -> list[ExportedImage]:
        """The images that have not proved unreadable."""
        return [item for item in self.items if item.image.id not in self.omitted]

    def each(self) -> Iterator[ExportedImage]:
        return self.progress.each(self.items)

    def each_with_size(self) -> Iterator[tuple[ExportedImage, tuple[int, int]]]:
        sizes = self.project.recorded_sizes([item.image.id for item in self.items])
        return self._readable(lambda item: sizes.get(item.image.id) or self.project.size_of(item.image))

    def rendered(self, render: Callable[[ExportedImage], Made]) -> Iterator[tuple[ExportedImage, Made]]:
        """What `render` makes from each image's pixels, on several cores."""
        with ThreadPoolExecutor(workers := min(os.cpu_count() or 1, 8)) as pool:
            unstarted = (pool.submit(render, item) for item in self.items)
            started = deque(islice(unstarted, 4 * workers))

            def next_result(_: ExportedImage) -> Made:
                started.extend(islice(unstarted, 1))
                return started.popleft().result()

            yield from self._readable(next_result)

    def inside(self, face: Face, width: int, height: int) -> Face:
        """For formats whose points must lie on the image."""
        picture = Box(-0.5, -0.5, width - 0.5, height - 0.5)
        if not self.has_only_eyes:
            places = [at for at, p in enumerate(self.landmarks(face)) if p and not picture.holds(p.x, p.y)]
            self.note("points outside the image, not written", len(places))
            return face.with_points(self.layer.scheme, dict.fromkeys(places)) if places else face
        outside = [side for side in SIDES if (eye := face.eye(side)) and not picture.holds(eye.x, eye.y)]
        self.note("faces with an eye outside the image, written without that eye", bool(outside))
        for side in outside:
            face = face.with_eye(side, None)
        return face

    def clipped(self, face: Face, origin: float, width: int, height: int) -> tuple[Box, Details]:
        """The part of the face's box that is on the image, and details that still give back all of it."""
        whole, details = Box.of(face).shifted(origin), self.details(face)
        box = whole.within(width, height)
        if face.own_box and box != whole:
            details |= {"x": face.x, "y": face.y, "size": face.size}
        return box, details

    def whole(self, *values: float) -> list[int]:
        """For formats without fractions. Give a face's values in one call."""
        rounded = [int((value + 0.5) // 1) for value in values]
        moved = any(abs(a - b) > 1e-6 for a, b in zip(values, rounded, strict=True))
        self.note("faces rounded to whole pixels", moved)
        return rounded

    def xml_text(self, value: object) -> str:
        """Fit for an element or a double-quoted attribute."""
        if not isinstance(value, str):
            return str(value).lower()
        if not _NEEDS_ESCAPE.search(value):
            return value
        text, count = _NOT_XML.subn("\ufffd", value)
        self.note("control characters, which XML cannot hold, replaced", count)
        return text.translate(_XML_ESCAPES)

    def path_from(self, folder: Path, item: ExportedImage) -> str:
        """The image's path from a folder of the export, for tools that open it from there."""
        root, path = (self.folder, item.name) if item.picture_bytes else (self.project.root, item.image.path)
        within, _, name = path.rpartition("/")
        return _relative_folder(folder, root, within) + name

    def frame_pictures(self, folder: str) -> Iterator[OutputFile]:
        """Writes each video frame as a picture in this folder, and makes its item name that."""

        def picture_of(item: ExportedImage) -> bytes:
            return b"" if item.image.frame is None else encoded(self.project.pixels(item.image), ".jpg")

        items = []
        for item, picture in self._readable(picture_of):
            if picture:
                item = item._replace(name=f"{folder}/{self.stem(item)}.jpg", picture_bytes=len(picture))
                yield item.file(item.name, picture)
            items.append(item)
        self.items = items

    def stem(self, item: ExportedImage, ending: str = "") -> str:
        """The path of a per-image file before its suffix. It keeps the image's where it would be unclear."""
        stem = item.name.rpartition(".")[0]
        if item.picture_bytes:
            return stem.partition("/")[2] + ending
        rivals = self._stems[item.image.path.rpartition(".")[0].casefold()] > 1
        if (
            rivals
            or is_media(stem.rpartition("/")[2])
            or (ending and PurePosixPath(stem + ending).name.casefold() in self._bare_stems)
        ):
            stem = item.name
        return stem + ("" if item.image.frame is None else frame_ending(item.image.frame)) + ending

    @cached_property
    def _stems(self) -> Counter[str]:
        paths = {image.path for image in self.everything}
        return Counter(path.rpartition(".")[0].casefold() for path in paths)

    @cached_property
    def _bare_stems(self) -> set[str]:
        return {stem.rpartition("/")[2] for stem in self._stems}

    def _readable(self, read: Callable[[ExportedImage], Made]) -> Iterator[tuple[ExportedImage, Made]]:
        """What `read` gives for each image. Those that it cannot open are counted and left out."""
        for item in self.each():
            try:
                made = read(item)
            except ImageError:
                self.omitted.add(item.image.id)
                self.note("images that are missing or unreadable, left out")
                self.note("faces on those images, left out", len(item.faces))
            else:
                yield item, made


@lru_cache(maxsize=64)
def _relative_folder(start: Path, root: Path, within: str) -> str:
    try:
        way = Path(os.path.relpath(root.resolve() / within, start))
    except ValueError:  # on another drive
        way = root / within
    return f"{way.as_posix()}/".removeprefix("./")


def short(value: float) -> float:
    """Rounded to hide floating-point noise, and never -0.0."""
    return round(value, DECIMALS) + 0.0


def json_lines(items: Iterable[Any]) -> str:
    """A JSON array with an item a line, which is quick to write and diffs well."""
    return "[\n" + ",\n".join(map(json_text, items)) + "\n]"


def json_object(members: Mapping[str, str | Iterable[str]]) -> bytes:
    """A JSON object from values that are JSON text already. Several texts are an array, with one a line."""
    stream = io.BytesIO()  # joining texts would need several copies of a large file in memory
    stream.write(b"{\n")
    for index, (key, value) in enumerate(members.items()):
        stream.write(as_bytes((",\n" if index else "") + f"{json_text(key)}: "))
        if isinstance(value, str):
            stream.write(as_bytes(value))
        else:
            stream.write(b"[\n")
            stream.writelines(as_bytes(f",\n{text}" if at else text) for at, text in enumerate(value))
            stream.write(b"\n]")
    stream.write(b"\n}\n")
    return stream.getvalue()


def triples_text(points: Points, is_exact: bool = False) -> str:
    """A JSON array of each point's x, y and state. orjson writes numbers ten times as fast as `json`."""
    xy = np.where(points.states[:, None] == ABSENT, 0.0, points.xy if is_exact else points.xy.round(DECIMALS))
    values: list[float] = [0] * (3 * len(xy))
    values[0::3], values[1::3] = (xy + 0.0).T.tolist()
    values[2::3] = points.states.tolist()
    return orjson.dumps(values).decode()


def with_member(text: str, key: str, value: str) -> str:
    """A JSON object's text with one more member, whose value is JSON text already."""
    return f'{text[:-1]}, "{key}": {value}}}'


def encoded(pixels: Pixels, suffix: str) -> bytes:
    """As `.png` or `.jpg`."""
    ordered = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(suffix, ordered)[1].tobytes()

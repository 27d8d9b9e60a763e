"""Copies of whole photos, turned so that their faces are upright, with the labels moved to match."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image

from eyeline.core.errors import EyelineError, ImageError
from eyeline.core.face import Face
from eyeline.core.files.atomic_write import Content, OutputFile
from eyeline.core.formats.adapters import eyeline_json
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.export_context import ExportContext, ExportedImage, encoded
from eyeline.core.formats.placement import showing
from eyeline.core.geometry.plane import mean_angle, wrap
from eyeline.core.geometry.warp import turn_image
from eyeline.core.images import exif_orientation
from eyeline.core.pictures.orientation import as_shown, orientation_after

_LABELS = "labels.json"
_AGREE_WITHIN = 30  # degrees
_LONGEST_JPEG_SIDE, _LONGEST_SEGMENT = 65_500, 65_533
_JPEG_START, _JFIF, _APP1, _START_OF_SCAN, _EXIF = b"\xff\xd8", 0xE0, 0xE1, 0xDA, b"Exif\0\0"
_XMP_ORIENTATION = re.compile(rb'(tiff:Orientation(?:="|>))[1-8]')


def _common_roll(faces: list[Face], notes: list[str]) -> float:
    """Of the faces that agree with each other and are largest together."""
    boxes = [face.box for face in faces if face.roll is not None and not face.ignored]
    rolls = [(box.tilt, box.size) for box in boxes]
    if not rolls:
        notes.append("images with no face that has a roll, not turned")
        return 0.0
    groups = ([each for each in rolls if abs(wrap(each[0] - roll)) <= _AGREE_WITHIN] for roll, _ in rolls)
    group = max(groups, key=lambda members: sum(size for _, size in members))
    if len(group) < len(rolls):
        notes.append("images whose faces disagree, set upright for the most and largest of them")
    return mean_angle(roll for roll, _ in group)


def _retagged(file: Path, turn: int) -> bytes:
    """The same JPEG, with an orientation tag that also makes this turn."""
    probe = np.arange(6, dtype=np.uint8).reshape(2, 3)
    wanted = as_shown(as_shown(probe, exif_orientation(file)), turn)
    tag = next(each for each in range(1, 9) if np.array_equal(as_shown(probe, each), wanted))
    content, start, old = file.read_bytes(), len(_JPEG_START), b""
    first, others = [], []
    while content[start] == 0xFF and (kind := content[start + 1]) not in (_START_OF_SCAN, 0xFF):
        segment = content[start : start + 2 + int.from_bytes(content[start + 2 : start + 4])]
        start += len(segment)
        if kind == _APP1 and segment[4:].startswith(_EXIF):
            old = old or segment[4:]
        elif kind == _JFIF:
            first.append(segment)
        else:
            others.append(_XMP_ORIENTATION.sub(rb"\g<1>%d" % tag, segment) if kind == _APP1 else segment)
    exif = _exif_with(old, tag)
    own = bytes((0xFF, _APP1)) + (len(exif) + 2).to_bytes(2) + exif
    return b"".join([_JPEG_START, *first, own, *others, content[start:]])


def _exif_with(old: bytes, tag: int) -> bytes:
    """The old tags are kept, unless they are damaged or no longer fit in a segment."""
    exif = PIL.Image.Exif()
    try:
        exif.load(old)
        exif[0x0112] = tag
        if len(new := exif.tobytes()) <= _LONGEST_SEGMENT:
            return new
    except (SyntaxError, ValueError, TypeError, KeyError, OSError, struct.error):
        if not old:
            raise
    return _exif_with(b"", tag)


def _straightened(export: ExportContext, item: ExportedImage) -> tuple[ExportedImage, Content, list[str]]:
    notes: list[str] = []
    project, file = export.project, export.project.root / item.image.path
    roll, (width, height) = _common_roll(item.faces, notes), project.size_of(item.image)
    quarters, is_still = round(roll / 90), item.image.frame is None
    with file.open("rb") as stream:
        is_jpeg = is_still and stream.read(2) == _JPEG_START
    content: Content
    if abs(roll - 90 * quarters) > export.options.tolerance:
        pixels, matrix = turn_image(project.pixels(item.image), -roll)
        suffix = ".jpg" if is_jpeg and max(pixels.shape) <= _LONGEST_JPEG_SIDE else ".png"
        content = encoded(pixels, suffix)
        notes.append("images resampled to level them, with black corners and without their metadata")
    else:
        turn, suffix = orientation_after(quarters), file.suffix
        matrix = showing(turn, (height, width) if quarters % 2 else (width, height))
        if is_still and turn == 1:
            content = file
            notes.append("images copied as they are")
        elif is_jpeg:
            content = _retagged(file, turn)
            notes.append("JPEGs turned losslessly by their orientation tag, which some programs ignore")
        else:
            content, suffix = encoded(as_shown(project.pixels(item.image), turn), ".png"), ".png"
            notes.append("images written as 8-bit PNG, without their metadata or transparency")
    faces = item.faces if content is file else [face.transformed(matrix) for face in item.faces]
    image = item.image._replace(frame=None)
    return item._replace(image=image, name=export.stem(item) + suffix, faces=faces), content, notes


def _write(export: ExportContext) -> Iterator[OutputFile]:
    if not 0 <= export.options.tolerance <= 45:
        raise EyelineError("The tolerance must be from 0 to 45 degrees.")

    def render(item: ExportedImage) -> tuple[ExportedImage, Content, list[str]]:
        try:
            return _straightened(export, item)
        except (OSError, IndexError) as error:  # unreadable, or cut off
            raise ImageError(f"{item.name}: {error}") from error

    items = []
    for _, (item, content, notes) in export.rendered(render):
        items.append(item)
        export.notes.update(notes)
        yield item.file(item.name, content)
    left_out = len(export.everything) - len(export.omitted | export.filtered) - len(items)
    export.note("images with no labels, left out", left_out)
    assert eyeline_json.FORMAT.write
    yield from eyeline_json.FORMAT.write(replace(export, items=items, out=export.out / _LABELS))


FORMAT = Format(
    "straightened",
    "Whole photos turned upright",
    per_image=True,
    has_images=True,
    is_data_set=True,
    holds=Holds.STILLS | Holds.FRAMES | Holds.OTHER_POINTS,
    write=_write,
)

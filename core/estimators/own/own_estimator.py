"""What a user's function and a user's ONNX model share."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Estimate
from eyeline.core.face import BORROWED, Face
from eyeline.core.known_layouts import BY_COUNT, LAYOUTS, known_layout
from eyeline.core.scheme import Scheme

GIVEN = "given"  # a trace's key for `digest_of` the faces that the result rests on, if it rests on any
RAW_ANGLES = "raw_angles"  # a trace's key for each face's yaw, pitch and roll, if no convention was stated
READ_FILES = "read_files"  # a trace's key for the fingerprints of files that a function has newly read
LABELS_HELP = "The layer whose faces give the positions. By default it is the project's labels."

RawAngles = Sequence[float | None]


class Answer(NamedTuple):
    face: Face
    raw_angles: RawAngles | None = None


class OwnEstimator:
    version: ClassVar[str] = "1"
    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {}
    needs_labels = False


def estimate_of(
    answers: Sequence[Answer],
    labels: Sequence[Face] | None,
    read_files: Mapping[str, str | None] | None = None,
) -> Estimate:
    """`labels` are given if the answers rest on them."""
    trace: dict[str, Any] = {"version": 1}
    if raw := {face.id: angles for face, angles in answers if angles}:
        trace[RAW_ANGLES] = raw
    if labels is not None:
        trace[GIVEN] = digest_of(labels)
    if read_files:
        trace[READ_FILES] = dict(read_files)
    return Estimate([answer.face for answer in answers], trace)


def digest_of(faces: Sequence[Face]) -> str:
    """It changes with where the faces are and how they are turned, and with nothing else about them."""
    digest = hashlib.sha256()
    for face in faces:
        pose = face.roll, face.yaw, face.pitch
        digest.update(repr((face.x, face.y, face.size, *pose, face.ignored)).encode())
        digest.update(face.points.packed if face.points else b"")
    return digest.hexdigest()[:16]


def in_box_of(label: Face, face: Face) -> Face:
    """It takes no eye or point of the label's, and its note keeps it out of the detection figures."""
    note = f"{face.note} {BORROWED}".strip()
    return replace(face, x=label.x, y=label.y, size=label.size, own_box=True, note=note)


def scheme_for_count(count: int) -> Scheme:
    return (
        known_layout(BY_COUNT[count][0]) if count in BY_COUNT else Scheme.numbered(f"{count} points", count)
    )


def scheme_named(name: str, file: Path) -> Scheme:
    """A known layout, or else the scheme in the file."""
    if name in LAYOUTS:
        return known_layout(name)
    try:
        return Scheme.from_dict(json.loads(file.read_bytes()))
    except (OSError, ValueError) as error:
        raise EyelineError(
            f'There is no scheme "{name}". Name a scheme file, or one of: {", ".join(LAYOUTS)}.'
        ) from error

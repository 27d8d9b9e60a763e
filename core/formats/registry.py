"""The one list of formats, which the dialogs, the command line and the docs read."""

from typing import Literal

from eyeline.core.errors import EyelineError
from eyeline.core.formats.adapters import (
    aflw2000,
    bioid,
    biwi,
    cat,
    celeba,
    cmu,
    coco,
    crops,
    cvat,
    deeplabcut,
    dlib,
    eyeline_csv,
    eyeline_json,
    eyeline_project,
    facepoint,
    label_studio,
    labelme,
    mtfl,
    openface,
    overlays,
    pointing04,
    pts,
    retinaface,
    straightened,
    via,
    wflw,
    yolo,
)
from eyeline.core.formats.base import Format

# In the order of recognition: those that are easiest to mistake come last.
_ADAPTERS = (
    *(eyeline_project, deeplabcut, openface),
    *(aflw2000, eyeline_json, labelme, label_studio, via, coco, cvat, dlib),
    *(biwi, cat, retinaface, celeba, wflw, facepoint),
    *(bioid, pts, pointing04, eyeline_csv, yolo, mtfl, cmu, crops, overlays, straightened),
)
FORMATS: list[Format] = [*(adapter.FORMAT for adapter in _ADAPTERS), cvat.VIDEO_FORMAT, overlays.VIDEO_FORMAT]
READABLE_FORMATS = [kind for kind in FORMATS if kind.read]
WRITABLE_FORMATS = [kind for kind in FORMATS if kind.write]
LABEL_SUFFIXES = tuple({suffix for kind in READABLE_FORMATS for suffix in kind.suffixes})


def format_named(name: str, to: Literal["read", "write"]) -> Format:
    formats = {kind.name: kind for kind in (READABLE_FORMATS if to == "read" else WRITABLE_FORMATS)}
    if not (kind := formats.get(name.strip().lower().replace("_", "-"))):
        raise EyelineError(f'Eyeline cannot {to} "{name}". It can {to}: {", ".join(sorted(formats))}.')
    return kind

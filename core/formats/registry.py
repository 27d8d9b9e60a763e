"""The one list of formats, which the dialogs, the command line and the docs read."""

from functools import cache
from importlib import import_module
from typing import Literal

from eyeline.core.errors import EyelineError
from eyeline.core.formats.base import Format

# In the order of recognition: those that are easiest to mistake come last.
_MODULES = (
    *("aflw2000", "eyeline_json", "labelme", "label_studio", "via", "coco", "cvat", "dlib"),
    *("bioid", "pts", "pointing04", "eyeline_csv", "yolo", "mtfl", "cmu", "crops", "overlays"),
)


@cache
def all_formats() -> tuple[Format, ...]:
    return tuple(import_module(f"eyeline.core.formats.adapters.{name}").FORMAT for name in _MODULES)


@cache
def readable_formats() -> tuple[Format, ...]:
    return tuple(kind for kind in all_formats() if kind.read)


def writable_formats() -> tuple[Format, ...]:
    return tuple(kind for kind in all_formats() if kind.write)


def label_suffixes() -> tuple[str, ...]:
    return tuple({suffix for kind in readable_formats() for suffix in kind.suffixes})


def format_named(name: str, to: Literal["read", "write"]) -> Format:
    formats = {kind.name: kind for kind in (readable_formats() if to == "read" else writable_formats())}
    if not (kind := formats.get(name.strip().lower().replace("_", "-"))):
        raise EyelineError(f'Eyeline cannot {to} "{name}". It can {to}: {", ".join(sorted(formats))}.')
    return kind

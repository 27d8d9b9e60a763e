"""A file's own columns and attributes, as attributes of the project."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from eyeline.core.attributes import SPLIT, Attribute, Holder, Kind, Value, Values
from eyeline.core.errors import EyelineError
from eyeline.core.formats.details import ESCAPE, RESERVED
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.labelling.splits.groups import PARTS
from eyeline.core.store.edits import AttributeChange
from eyeline.core.store.filters import fields_of
from eyeline.core.store.project import Project

_RENAMED = "file_{}".format
_FLAGS = {"0", "1", "true", "false"}
_NO_NUMBER = {"na", "n/a", "#n/a", "nan", "null"}
# Codes such as 007, and those too long for a float, are text.
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]{0,14})(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+][0-9]{1,2})?")

Column = dict[str, Value | None]  # from each text in the file to the value to store


def settle_attributes(
    project: Project,
    entries: Sequence[ImportedImage],
    described: Mapping[str, Attribute],
    warn: Callable[[str], None],
) -> list[AttributeChange]:
    """Give the entries' attributes their names, holders and kinds. Returns the definitions that they need."""
    before = {each.name.casefold(): each for each in project.attributes()}
    defined = {name.casefold(): each for name, each in described.items()} | before
    taken = {name.casefold() for name in (*fields_of(project), *RESERVED)} - defined.keys()
    texts: dict[str, set[str]] = defaultdict(set)
    on_images = {key for entry in entries for key in entry.attributes}
    of_faces = (face.attributes for entry in entries for face in entry.faces)
    for values in filter(None, chain(of_faces, (entry.attributes for entry in entries))):
        for key, value in values.items():
            texts[key].add(_text(value))
    settled: dict[str, tuple[Attribute, Column]] = {}
    for key, found in texts.items():
        name = wanted = key.removeprefix(ESCAPE)
        holders = _holders(key, entries, key in on_images)
        while True:
            is_free = name.casefold() not in taken or (key != name and name == wanted)
            is_free = is_free and not any(
                each.name.casefold() == name.casefold() for each, _ in settled.values()
            )
            attribute = defined.get(name.casefold()) or _inferred(name, holders[0], found)
            if is_free and attribute.holder in holders and (fitted := _fitted(attribute, found)):
                break
            name = _RENAMED(name)
        settled[key], defined[name.casefold()] = fitted, fitted[0]
        if name != wanted:
            warn(f'its "{wanted}" does not fit what that name means here, so is kept as the attribute {name}')
    for entry in entries if settled else ():
        _convert(entry, settled)
    return [
        AttributeChange(before.get(key), each) for key, each in defined.items() if each != before.get(key)
    ]


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def _holders(key: str, entries: Sequence[ImportedImage], is_on_images: bool) -> list[Holder]:
    """What could hold it, the likeliest first. A table repeats an image's value on each of its rows."""
    in_groups: set[str] = set()  # the values on images with several faces
    is_uneven = False  # some faces of an image lack it
    for entry in entries:
        own = {_text(face.attributes.get(key, "")) for face in entry.faces}
        if len(own - {""}) > 1:
            return ["face"]
        is_uneven = is_uneven or len(own) > 1
        if len(entry.faces) > 1:
            in_groups |= own - {""}
    if is_on_images:
        return ["image"]
    return ["image", "face"] if len(in_groups) > 1 and not is_uneven else ["face", "image"]


def _inferred(name: str, holder: Holder, texts: Collection[str]) -> Attribute:
    words = {text.strip().casefold() for text in texts} - _NO_NUMBER
    if name.casefold() == SPLIT:
        return Attribute(SPLIT, "image", Kind.CHOICE, PARTS)
    if words and words <= _FLAGS:
        return Attribute(name, holder, Kind.FLAG)
    return Attribute(name, holder, Kind.NUMBER if words and all(map(_NUMBER.fullmatch, words)) else Kind.TEXT)


def _fitted(attribute: Attribute, texts: Collection[str]) -> tuple[Attribute, Column] | None:
    """None if a value cannot be of its kind. A choice gains the values that it lacks."""
    if attribute.kind is Kind.CHOICE:
        known = {choice.strip().casefold() for choice in attribute.choices} | {""}
        new = {text.strip().casefold(): text.strip() for text in sorted(texts, reverse=True)}
        attribute = attribute._replace(
            choices=(*attribute.choices, *sorted(new[k] for k in new.keys() - known))
        )
    blank = {""} if attribute.kind in (Kind.TEXT, Kind.CHOICE) else {"", *_NO_NUMBER}
    try:
        return attribute, {t: None if t.strip().casefold() in blank else attribute.parse(t) for t in texts}
    except EyelineError:
        return None


def _convert(entry: ImportedImage, settled: Mapping[str, tuple[Attribute, Column]]) -> None:
    def held(values: Values, holder: Holder) -> dict[str, Value]:
        found = ((*settled[key], _text(value)) for key, value in values.items())
        return {
            attribute.name: value
            for attribute, column, text in found
            if attribute.holder == holder and (value := column[text]) is not None
        }

    of_image = entry.attributes
    of_faces = {key: value for face in entry.faces for key, value in face.attributes.items()}
    entry.attributes = held(of_faces | of_image, "image")
    for at, face in enumerate(entry.faces if of_image or of_faces else ()):
        if (values := held({**of_image, **face.attributes}, "face")) or face.attributes:
            entry.faces[at] = replace(face, attributes=values)

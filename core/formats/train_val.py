"""Dividing an export into training and validation images, with nothing in one that gives away the other."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from eyeline.core.formats.export_context import ExportContext, ExportedImage
from eyeline.core.store.identity.content import Content

TRAIN, VAL = "train", "val"
_VAL_SHARE = 0.2


@dataclass
class _RelatedImages:
    draw: float  # from 0 to 1, and the same on every export
    items: list[ExportedImage]
    side: str = TRAIN
    is_placed: bool = False  # by an earlier export


def sides_of(export: ExportContext, file_of: Callable[[ExportedImage, str], Path]) -> dict[int, str]:
    """By image id. A group stays on the side where an earlier export put its files."""
    groups, sides = _groups(export), (TRAIN, VAL) if export.out.exists() else ()
    for group in groups:
        if earlier := [side for side in sides if any(file_of(item, side).exists() for item in group.items)]:
            group.side, group.is_placed = earlier[0], True
            export.note("groups that now join both sides, moved to train", len(earlier) > 1)
        elif group.draw < _VAL_SHARE and len(group.items) <= len(export.items) / 2:
            group.side = VAL
    # A trainer needs both sides.
    if groups and all(group.side == VAL for group in groups):
        min(groups, key=lambda group: (group.is_placed, -group.draw)).side = TRAIN
    if len(groups) == 1:
        export.note("images all of one clip, person or picture, so that val is empty", len(export.items))
    elif groups and all(group.side == TRAIN for group in groups):
        min(groups, key=lambda group: (group.is_placed, len(group.items), group.draw)).side = VAL
    return {item.image.id: group.side for group in groups for item in group.items}


def _groups(export: ExportContext) -> list[_RelatedImages]:
    """Images are joined by a clip, a named person or their content, and through one another."""
    contents = export.project.contents()
    leaders: dict[str, str] = {}

    def leader(key: str) -> str:
        while (above := leaders.setdefault(key, key)) != key:
            leaders[key], key = leaders[above], above
        return key

    keys_of = {item.image.id: _keys(export, item, contents.get(item.image.path)) for item in export.items}
    for keys in keys_of.values():
        joined = {leader(key) for key in keys}
        leaders.update(dict.fromkeys(joined, min(joined)))
    members = defaultdict(list)
    for item in export.items:
        members[leader(keys_of[item.image.id][0])].append(item)
    return [_RelatedImages(_draw(key), items) for key, items in members.items()]


def _keys(export: ExportContext, item: ExportedImage, content: Content | None) -> list[str]:
    """The first in order leads its group, so that a person's side does not depend on their photos."""
    keys = [f"1 person {name}" for face in item.faces if (name := face.person.strip().casefold())]
    if content and content.picture:
        keys.append(f"2 pixels {content.picture.digest}")
    if content and content.fingerprint:
        keys.append(f"3 bytes {content.fingerprint}")
    return [*keys, f"4 name {export.project.sampling.clip_name(item.image) or item.image.path}"]


def _draw(key: str) -> float:
    return int.from_bytes(hashlib.sha256(key.encode(errors="backslashreplace")).digest()[:6]) / 2**48

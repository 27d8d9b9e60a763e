"""Dividing an export into training, validation and test images. No part may give away another."""

from collections.abc import Callable, Mapping
from pathlib import Path

from eyeline.core.formats.export_context import ExportContext, ExportedImage
from eyeline.core.labelling.splits.duplicates import find_duplicates
from eyeline.core.labelling.splits.groups import PARTS, TRAIN, VAL, Group, groups_of, stored_split

FileOf = Callable[[ExportedImage, str], Path]

_VAL_SHARE = 0.2
_PARTED = "people, clips or copies that the split parts"


def sides_of(export: ExportContext, file_of: FileOf) -> dict[int, str]:
    """By image id: its `split`, or else its group's. A group that has none is put in train or val."""
    items = {item.image.id: item for item in export.items}
    split = stored_split(export.project, export.everything)
    copies: list[list[str]] = []
    if not items.keys() <= split.keys():
        compared = (image for image in export.everything if image.id in items or image.id in split)
        copies = find_duplicates(export.project, compared, export.progress).sets
    sides: dict[int, str] = {}
    free = []
    for whole in groups_of(export.project, export.everything, copies, layer=export.layer):
        group = whole._replace(images=[image for image in whole.images if image.id in items])
        if parts := list(whole.parts_in(split)):
            sides |= {image.id: split.get(image.id, parts[0]) for image in group.images}
            export.note(_PARTED, len(group.parts_in(split)) > 1)
        elif group.images:
            free.append(group)
    if split:
        export.note(
            "images with no split, put with their group or in train or val", len(items.keys() - split)
        )
    sides |= _made_up(export, free, set(sides.values()), lambda id_, side: file_of(items[id_], side).exists())
    if not free:
        for part in PARTS[:2]:
            export.note(f"images written with none in {part}", 0 if part in sides.values() else len(items))
    return sides


def note_parted(export: ExportContext, parts: Mapping[int, str]) -> None:
    """For an export that writes the split as it is. Copies are not looked for."""
    groups = groups_of(export.project, export.everything, layer=export.layer)
    export.note(_PARTED, sum(len({parts[i.id] for i in each.images if i.id in parts}) > 1 for each in groups))


def _made_up(
    export: ExportContext, groups: list[Group], taken: set[str], has_file: Callable[[int, str], bool]
) -> dict[int, str]:
    """Each group draws alone, and stays where an earlier export put it, so that more labels move nothing."""
    sides, placed = {}, set()
    earlier_sides = (TRAIN, VAL) if export.out.exists() else ()
    for group in groups:
        if earlier := [side for side in earlier_sides if any(has_file(i.id, side) for i in group.images)]:
            sides[group.name] = earlier[0]
            placed.add(group.name)
            export.note("groups that now join both sides, moved to train", len(earlier) > 1)
        else:
            is_val = group.draw() < _VAL_SHARE and len(group.images) <= len(export.items) / 2
            sides[group.name] = VAL if is_val else TRAIN
    # A trainer needs both sides.
    if groups and TRAIN not in {*taken, *sides.values()}:
        sides[min(groups, key=lambda group: (group.name in placed, -group.draw())).name] = TRAIN
    if groups and VAL not in {*taken, *sides.values()}:
        if len(groups) > 1 or TRAIN in taken:
            sides[min(groups, key=lambda g: (g.name in placed, len(g.images), g.draw())).name] = VAL
        else:
            export.note("images all of one clip, person or picture, so that val is empty", len(export.items))
    return {image.id: sides[group.name] for group in groups for image in group.images}

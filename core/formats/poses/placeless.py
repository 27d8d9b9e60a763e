"""Rows that have angles and no position, each of which belongs to its image's only labelled face."""

from collections.abc import Mapping
from dataclasses import replace

from eyeline.core.errors import ImageError
from eyeline.core.face import BORROWED, IMPORTED, Face
from eyeline.core.formats.annotation_files import Problem
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage, StatedPose
from eyeline.core.geometry.plane import centre_of
from eyeline.core.wording import count_of


def find_hosts(
    context: ImportContext, entries: list[ImportedImage], labels: Mapping[int, list[Face]], is_run: bool
) -> dict[str, Face]:
    """The label for each such row, by the row's id. A row that has none is dropped, and counted or reported.

    Where there are no labels at all, a row of labels is a face that fills its image.
    """
    hosts = {}
    for entry in entries:
        if not entry.placeless:
            continue
        rows = {repr(context.poses[row.id]): row for row in entry.placeless}  # a repeated row is one
        faces, entry.placeless = labels.get(entry.image.id, []), []
        faces = [face for face in faces if not face.ignored] or faces
        reason = ""
        if len(rows) + len(entry.faces) > 1:
            reason = f"{entry.image} has {count_of(len(rows) + len(entry.faces), 'row')}"
        elif len(faces) > 1:
            reason = f"{entry.image} has {len(faces):,} labelled faces"
        elif not labels and is_run:
            reason = "the project has no labels"
        elif not labels:
            try:
                faces = [_filling(context, entry)]
            except ImageError as error:
                reason = str(error).rstrip(".")
        if reason:
            reason = f"the row has no position, and {reason}"
            context.problems.append(Problem(entry.file, entry.place, reason))
            entry.damaged = True
            if is_run and faces and not entry.faces:  # the model answered, so these faces are no misses
                entry.marks = entry.marks._replace(error=f"Its prediction cannot be placed: {reason}.")
        elif faces:
            entry.placeless = list(rows.values())
            hosts[entry.placeless[0].id] = faces[0]
        else:
            context.pass_over("rows with no position, on images with no labelled face")
        if not (entry.placeless or entry.faces or entry.marks.error):
            entry.is_answered = False
    if hosts and not labels:
        reason = f"its rows have no position, so each of {count_of(len(hosts), 'face')} fills its image"
        context.warnings.append(Problem(context.file, "", reason))
    return hosts


def _filling(context: ImportContext, entry: ImportedImage) -> Face:
    width, height = context.size_of(entry.image)
    x, y = centre_of(width, height)
    return Face(x=x, y=y, size=min(width, height), eyes_source=IMPORTED)


def in_box_of(row: Face, host: Face, is_run: bool) -> Face:
    """It takes no eye or point, so it can earn no score for them."""
    note = f"{row.note} {BORROWED}".strip() if is_run else row.note
    return replace(row, x=host.x, y=host.y, size=host.size, note=note)


def with_pose_of(row: Face, label: Face, stated: StatedPose) -> Face:
    """The label keeps the angles that the row lacks."""
    given = {name: angle for name in ("yaw", "pitch", "roll") if (angle := getattr(row, name)) is not None}
    posed = replace(label, attributes={**label.attributes, **row.attributes}, **given)
    if row.roll is not None and not stated.is_as_read:
        posed = posed.with_roll(row.roll)
    if (posed.yaw, posed.pitch, posed.roll) == (label.yaw, label.pitch, label.roll):
        return posed
    return replace(posed, pose_source=row.pose_source or IMPORTED)

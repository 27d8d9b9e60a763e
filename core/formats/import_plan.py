"""What an import would change in a project, and the words for that."""

from collections import Counter
from dataclasses import dataclass, field, replace

from eyeline.core.attributes import Values
from eyeline.core.face import Face
from eyeline.core.formats.annotation_files import Problem
from eyeline.core.formats.base import Format
from eyeline.core.formats.import_options import ImportOptions
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.labelling.merge_faces import merge, replaced
from eyeline.core.scheme import EYES, Scheme
from eyeline.core.store.edits import (
    Change,
    Edit,
    FaceChange,
    ImageChange,
    LayerState,
    MarksChange,
)
from eyeline.core.store.records import Image, Layer, Marks
from eyeline.core.wording import count_of

_KINDS_SHOWN = 20


@dataclass
class ImportPlan:
    format: Format
    layer: Layer
    planned_on: LayerState
    images: int
    problems: list[Problem]  # not imported
    warnings: list[Problem]  # imported, but worth a look
    is_own_layer: bool = False  # it is made from this project file, now or earlier
    faces: int = 0
    lacking_eyes: int = 0  # of those faces, how many have one eye or none
    added: int = 0
    replaced: int = 0
    points_lost: int = 0  # by the faces that are replaced
    extended: int = 0  # they gain points or attributes
    kept: int = 0  # they differ from the file, and stay as they are
    removed: int = 0
    left_beside: int = 0  # faces that match none of the file's, on images where it adds others
    done: int = 0
    marks_kept: int = 0  # images whose marks the colleague has changed since, and that keep the earlier ones
    undone: int = 0
    placed_by_labels: int = 0  # rows with no position
    unlisted: int = 0  # labelled images that a run answers for with no face
    scheme: Scheme = EYES  # of the file's points
    attributes: list[str] = field(default_factory=list)  # the names of those that are new to the project
    passed_over: Counter[str] = field(default_factory=Counter)  # what the file holds that is not imported
    changes: list[Change] = field(default_factory=list)
    sample: list[tuple[Image, Face]] = field(default_factory=list)  # with their points in the order read

    @property
    def edit(self) -> Edit:
        return Edit(f"import {self.format.name}", self.changes, self.planned_on)

    @property
    def is_changed_by_replace(self) -> bool:
        return bool(self.kept or self.marks_kept or (self.is_own_layer and self.left_beside))

    def summary(self) -> str:
        others = {
            "there already": self.faces - self.added - self.replaced - self.kept - self.extended,
            "there already and given more points, angles or attributes": self.extended,
            "in place of what was there": self.replaced,
            "left out in favour of what is there": self.kept,
            "earlier ones removed": self.removed,
        }
        outcomes = [f"{self.added:,} new", *(f"{n:,} {words}" for words, n in others.items() if n)]
        what = f"{count_of(self.faces, 'face')} on {count_of(self.images, 'image')}"
        text = f'{self.format.name}: {what} for "{self.layer.name}" ({", ".join(outcomes)}).'
        if self.scheme != EYES:
            text += f" Points: {self.scheme.name} ({len(self.scheme)})."
        if self.lacking_eyes:
            text += f" Faces with one eye or none: {self.lacking_eyes:,}."
        if self.placed_by_labels:
            text += (
                f" Rows with no position, given to their image's labelled face: {self.placed_by_labels:,}."
            )
        if self.unlisted:
            text += (
                f" It has no row for {count_of(self.unlisted, 'labelled image')}, where any face is a miss. "
                "--only-listed leaves such images out."
            )
        if self.left_beside:
            which = "that the file does not have" if self.is_own_layer else "beside the new ones"
            text += f" The layer keeps {count_of(self.left_beside, 'other face')} {which}."
        if self.points_lost:
            text += f" The replaced faces lose {count_of(self.points_lost, 'point')}."
        if self.attributes:
            text += f" New attributes: {_some(self.attributes)}."
        if self.done and not self.layer.is_run:
            text += f" {count_of(self.done, 'image')} newly done."
        if self.undone and not self.layer.is_run:
            text += f" {count_of(self.undone, 'image')} no longer done."
        if self.marks_kept:
            text += f" Images that keep a done mark, flag or note that differs: {self.marks_kept:,}."
        if self.problems:
            text += f" {count_of(len(self.problems), self.format.unplaced)} cannot be placed."
        if kinds := (+self.passed_over).most_common():
            listed = "; ".join(f"{what} ({count:,})" for what, count in kinds[:_KINDS_SHOWN])
            if len(kinds) > _KINDS_SHOWN:
                listed += f"; and {count_of(len(kinds) - _KINDS_SHOWN, 'other kind')}"
            text += f" Passed over: {listed}."
        return text

    def add_faces(
        self, entry: ImportedImage, present: list[Face], incoming: list[Face], overwrite: bool
    ) -> None:
        key = self.layer.id, entry.image.id
        merged = merge(present, incoming, is_whole=self.is_own_layer)
        self.faces += len(incoming)
        self.lacking_eyes += len([face for face in incoming if not (face.right_eye and face.left_eye)])
        self.added += len(merged.new)
        self.changes += [FaceChange(*key, None, face) for face in merged.new]
        self.extended += len(merged.extended)
        self.changes += [FaceChange(*key, old, new) for old, new in merged.extended]
        if overwrite or self.layer.is_run:
            self.replaced += len(merged.differing)
            for old, new in merged.differing:
                is_whole = self.layer.is_run or self.is_own_layer
                face = replace(new, id=old.id) if is_whole else replaced(old, new, self.scheme)
                self.changes.append(FaceChange(*key, old, face))
                if old.points and not self.layer.is_run:
                    self.points_lost += max(0, old.points.count - face.points_in(old.points.scheme).count)
        else:
            self.kept += len(merged.differing)
        # Two files' predictions for one image would count as false positives.
        if self.layer.is_run or (overwrite and self.is_own_layer):
            self.removed += len(merged.others)
            self.changes += [FaceChange(*key, old, None) for old in merged.others]
        elif merged.new or self.is_own_layer:
            self.left_beside += len(merged.others)

    def add_pose(self, entry: ImportedImage, label: Face, posed: Face, overwrite: bool) -> None:
        """For a row of labels with no position. `posed` is its label with the row's values."""
        self.faces += 1
        if posed == label:
            return
        own_roll = label.roll if label.roll_offset or not label.visible_eyes else None
        held = (label.yaw, posed.yaw), (label.pitch, posed.pitch), (own_roll, posed.roll)
        differs = any(old is not None and new is not None and abs(old - new) > 1e-3 for old, new in held)
        differs = differs or any(posed.attributes[name] != value for name, value in label.attributes.items())
        if differs and not overwrite:
            self.kept += 1
            return
        self.replaced += differs
        self.extended += not differs
        self.changes.append(FaceChange(self.layer.id, entry.image.id, label, posed))

    def add_marks(self, entry: ImportedImage, before: Marks, had_faces: bool, options: ImportOptions) -> None:
        theirs = entry.marks
        if self.layer.is_run:
            after = Marks(
                done=not theirs.error, review=theirs.review, error=theirs.error, training=theirs.training
            )
        else:
            stated = entry.done if options.done is None else options.done
            done = (self.format.marks_every_face if stated is None else stated) and not entry.damaged
            notes = (theirs.note, before.note) if options.replace else (before.note, theirs.note)
            after = before._replace(
                done=before.done or done,
                flagged=before.flagged or theirs.flagged,
                review=before.review or theirs.review,
                note=notes[0] or notes[1],
                rejected=before.rejected or theirs.rejected,
                training=before.training if had_faces else theirs.training,
            )
            if self.is_own_layer:
                latest = after._replace(done=done, flagged=theirs.flagged, note=theirs.note)
                after = latest if options.replace else after
                self.marks_kept += after != latest
        if after != before:
            self.done += after.done > before.done
            self.undone += after.done < before.done
            self.changes.append(MarksChange(self.layer.id, entry.image.id, before, after))

    def add_values(self, entry: ImportedImage, before: Values, overwrite: bool) -> bool:
        """Returns whether the image keeps a value that differs from the file's."""
        if not entry.attributes:
            return False
        after = {**before, **entry.attributes} if overwrite else {**entry.attributes, **before}
        if after != before:
            self.changes.append(ImageChange(entry.image.id, before, after))
        return any(after[name] != value for name, value in entry.attributes.items())


def _some(names: list[str]) -> str:
    shown = ", ".join(name[:30] for name in names[:8])
    return shown if len(names) <= 8 else f"{shown} and {len(names) - 8:,} more"

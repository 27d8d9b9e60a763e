"""Importing: `plan_import` reads and reports without changing anything, and its `edit` is one undo step."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from eyeline.core.errors import EyelineError, Outdated
from eyeline.core.face import IMPORTED, Face
from eyeline.core.formats.base import Format, FormatError, Problem, without_collecting
from eyeline.core.formats.details import Estimated
from eyeline.core.formats.detect_format import Found, depth_of, find_labels, recognise, why_unrecognised
from eyeline.core.formats.import_context import MALFORMED, Entry, Reading, reason_of
from eyeline.core.formats.registry import format_named
from eyeline.core.formats.shapes import is_face, side_of
from eyeline.core.formats.sheets import is_table
from eyeline.core.labelling.merge_faces import merge, without_repeats
from eyeline.core.store.edits import Change, Edit, FaceChange, LayerChange, LayerState, MarksChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer, Marks
from eyeline.core.wording import count_of

_MOST_REPLANNINGS = 10


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    format: str | None = None  # by default, told from the content
    layer: str | None = None  # made if the project lacks it; by default the truth
    as_run: bool = False  # someone's predictions rather than labels
    replace: bool = False  # where a face is there already and differs, take the file's
    done: bool | None = None  # whether the file marks every face; by default, as its format does
    swap_eyes: bool = False  # the file names eyes from the viewer's side
    first_frame: int | None = None  # the number in the name of a video's first per-frame file
    columns: Mapping[str, str] = field(default_factory=dict)  # for `csv`: our name to the file's
    folder: Path | None = None  # the part of the project that the file describes


@dataclass
class ImportPlan:
    format: Format
    layer: Layer
    planned_on: LayerState
    images: int = 0
    faces: int = 0
    added: int = 0
    replaced: int = 0
    kept: int = 0  # they differ from the file, and stay as they are
    removed: int = 0
    done: int = 0
    problems: list[Problem] = field(default_factory=list)  # not imported
    warnings: list[Problem] = field(default_factory=list)  # imported, but worth a look
    changes: list[Change] = field(default_factory=list)

    @property
    def edit(self) -> Edit:
        return Edit(f"import {self.format.name}", self.changes, self.planned_on)

    def summary(self) -> str:
        same = self.faces - self.added - self.replaced - self.kept
        outcomes = [f"{self.added:,} new"] + [
            f"{count:,} {words}"
            for count, words in (
                (same, "there already"),
                (self.replaced, "in place of what was there"),
                (self.kept, "left out in favour of what is there"),
                (self.removed, "earlier ones removed"),
            )
            if count
        ]
        return (
            f"{self.format.name}: {count_of(self.faces, 'face')} on {count_of(self.images, 'image')} "
            f'for "{self.layer.name}" ({", ".join(outcomes)}).'
            + f" {count_of(self.done, 'image')} newly done." * bool(self.done)
            + f" {count_of(len(self.problems), 'row')} cannot be placed." * bool(self.problems)
        )


@without_collecting()
def import_labels(project: Project, source: Path | str, options: ImportOptions | None = None) -> ImportPlan:
    """Import a file, or a folder of per-image files, at once. The project is backed up first."""
    for _ in range(_MOST_REPLANNINGS):
        with suppress(Outdated):  # another writer changed the layer while the file was read
            return _applied(project, plan_import(project, source, options))
    return _applied(project, plan_import(project, source, options))


def _applied(project: Project, plan: ImportPlan) -> ImportPlan:
    if plan.changes:
        project.apply(plan.edit)
    return plan


@without_collecting()
def plan_import(
    project: Project,
    source: Path | str,
    options: ImportOptions | None = None,
    tick: Callable[[], None] = lambda: None,
) -> ImportPlan:
    """What an import would do. `tick` is called often, and may raise `Cancelled`."""
    options = options or ImportOptions()
    found, passed_over = _choose(Path(os.path.abspath(source)), options, tick)  # noqa: PTH100
    name = options.layer or (found.source.stem if options.as_run else project.layer().name)
    state = project.state_of(name)
    layer, is_new = _layer_for(project, name, options)
    reading = Reading(
        project,
        project.root / project.relative(options.folder or "."),
        options.columns,
        tick,
        options.first_frame,
    )
    _read(reading, found)
    entries = reading.entries()
    if not any(entry.faces or entry.done or any(entry.marks) for entry in entries):
        _explain_emptiness(reading, found, options)
    plan = ImportPlan(
        found.format, layer, state, len(entries), problems=reading.problems, warnings=reading.warnings
    )
    if passed_over:
        others = ", ".join(map(str, passed_over[:5]))
        plan.warnings.append(Problem(found.source, "", f"it also holds {others}, which was not read"))
    kinds = {type(face.eyes_source) for entry in entries for face in entry.faces}
    if kinds == {Estimated} and not layer.is_run:
        # A run's images are processed, which is not to say that it missed no face.
        options = replace(options, done=bool(options.done))
        reason = "these are estimates, which as labels grade nothing. To score them, import them as a run"
        plan.warnings.append(Problem(found.source, "", reason))
    faces, marks = project.all_faces(layer), project.all_marks(layer)
    upside_down = 0
    for entry in entries:
        tick()
        incoming = [_prepared(face, layer, options.swap_eyes) for face in without_repeats(entry.faces)]
        reading.check_place(entry)
        upside_down += sum(abs(face.roll or 0) > 135 for face in incoming)
        _plan_faces(plan, entry, faces.get(entry.image.id, []), incoming, options.replace)
        _plan_marks(plan, entry, marks.get(entry.image.id, Marks()), options)
    if upside_down > plan.faces / 2:
        reason = "most faces come out upside down. If it names eyes from the viewer's side, swap the eyes"
        plan.warnings.append(Problem(found.source, "", reason))
    if not layer.is_run and (count := sum(marks.get(e.image.id, e.marks).review for e in entries)):
        reason = (
            f"labels on {count_of(count, 'image')} are unconfirmed, and count only after `eyeline confirm`"
        )
        plan.warnings.append(Problem(found.source, "", reason))
    if is_new and plan.changes:
        plan.changes.insert(0, LayerChange(None, layer))
    return plan


def _choose(source: Path, options: ImportOptions, tick: Callable[[], None]) -> tuple[Found, list[Found]]:
    name = options.format
    wanted = format_named(name, "read") if name else None
    if not source.exists():
        raise EyelineError(f"{source} does not exist.")
    if not source.is_dir():
        seen = recognise(source)
        if wanted and seen and seen is not wanted and wanted.name != "csv":
            raise FormatError(source, f"its content is {seen.name}, not {wanted.name}.")
        if not (wanted or seen) and (options.columns or is_table(source)):
            wanted = format_named("csv", "read")  # which asks what its columns mean
        if not (kind := wanted or seen):
            raise why_unrecognised(source)
        if source.suffix.lower() in (".yaml", ".yml"):  # it only describes the files around it
            return _choose(source.parent, replace(options, format=kind.name), tick)
        return Found(kind, source, [source]), []
    sets = [found for found in find_labels(source, tick) if wanted in (None, found.format)]
    if not sets:
        raise EyelineError(f"There are no {name or 'annotation'} files in {source}.")
    if len(sets) > 1 and depth_of(sets[0]) == depth_of(sets[1]):
        listed = ", ".join(map(str, sets[:5]))
        raise EyelineError(f"{source} holds several sets of labels: {listed}. Name one file, or a format.")
    return sets[0], sets[1:]


def _layer_for(project: Project, name: str, options: ImportOptions) -> tuple[Layer, bool]:
    if not (layer := project.find_layer(name)):
        return Layer(name=name, is_run=options.as_run), True
    if layer.estimator:
        raise EyelineError(f'"{name}" holds the results of an estimator. Choose another layer name.')
    if options.as_run and not layer.is_run:
        raise EyelineError(f'"{name}" holds labels, not predictions. Choose another layer name.')
    return layer, False


def _read(reading: Reading, found: Found) -> None:
    assert found.format.read
    reading.frames.files = found.files
    strays = [file for file in found.unrecognised if reading.names.with_stem(file.stem)]
    for file in (*found.files, *strays):
        reading.start(file)
        try:
            try:
                found.format.read(reading)
            except (ValueError, *MALFORMED) as error:
                raise FormatError(file, f"not valid {found.format.name}: {reason_of(error)}.") from error
        except FormatError as error:
            if file == found.source:
                raise
            reading.problems.append(error.problem)


def _explain_emptiness(reading: Reading, found: Found, options: ImportOptions) -> None:
    labels = sorted(filter(None, reading.labels))
    if labels and not any(side_of(label) or is_face(label) for label in labels):
        some = ", ".join(f'"{label[:30]}"' for label in labels[:8])
        reason = f"nothing in it is labelled right_eye, left_eye or face. Its labels include {some}."
        raise FormatError(found.source, reason)
    if not (reading.problems or options.done or options.as_run):
        raise FormatError(found.source, f"it is {found.format.name}, but holds no faces.")


def _prepared(face: Face, layer: Layer, swap_eyes: bool) -> Face:
    if swap_eyes:
        face = replace(face, right_eye=face.left_eye, left_eye=face.right_eye)
    if layer.is_run:
        return replace(face, eyes_source=None, pose_source=None)
    has_pose = face.yaw is not None or face.pitch is not None
    if face.eyes_source and (face.pose_source or not has_pose):
        return face
    pose_source = face.pose_source or (IMPORTED if has_pose else None)
    return replace(face, eyes_source=face.eyes_source or IMPORTED, pose_source=pose_source)


def _plan_faces(
    plan: ImportPlan, entry: Entry, present: list[Face], incoming: list[Face], overwrite: bool
) -> None:
    key = plan.layer.id, entry.image.id
    merged = merge(present, incoming)
    plan.faces += len(incoming)
    plan.added += len(merged.new)
    plan.changes += [FaceChange(*key, None, face) for face in merged.new]
    if overwrite or plan.layer.is_run:
        plan.replaced += len(merged.differing)
        plan.changes += [FaceChange(*key, old, new) for old, new in merged.differing]
    else:
        plan.kept += len(merged.differing)
    if plan.layer.is_run:  # two files' predictions for one image would count as false positives
        plan.removed += len(merged.others)
        plan.changes += [FaceChange(*key, old, None) for old in merged.others]


def _plan_marks(plan: ImportPlan, entry: Entry, before: Marks, options: ImportOptions) -> None:
    theirs = entry.marks
    if plan.layer.is_run:
        after = Marks(done=not theirs.error, review=theirs.review, error=theirs.error)
    else:
        choices = options.done, entry.done, plan.format.marks_every_face
        done = next(choice for choice in choices if choice is not None) and not entry.damaged
        notes = (theirs.note, before.note) if options.replace else (before.note, theirs.note)
        after = before._replace(
            done=before.done or done,
            flagged=before.flagged or theirs.flagged,
            review=before.review or theirs.review,
            note=notes[0] or notes[1],
            rejected=before.rejected or theirs.rejected,
        )
    if after != before:
        plan.done += after.done > before.done
        plan.changes.append(MarksChange(plan.layer.id, entry.image.id, before, after))

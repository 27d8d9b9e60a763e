"""Importing: `plan_import` reads and reports without changing anything, and its `edit` is one undo step."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from eyeline.core.errors import EyelineError, ImageError, Outdated
from eyeline.core.face import IMPORTED, Face
from eyeline.core.files.folder import PROJECT_FILE
from eyeline.core.files.text_encoding import Decoder
from eyeline.core.formats.adapters import eyeline_project
from eyeline.core.formats.annotation_files import FormatError, Problem
from eyeline.core.formats.checking.doubts import without_doubtful
from eyeline.core.formats.checking.point_names import in_file_order, in_known_order, renamed, scheme_listed
from eyeline.core.formats.checking.sample import spread
from eyeline.core.formats.checking.strays import settle_strays
from eyeline.core.formats.checking.verdict import Misplaced, check_placement
from eyeline.core.formats.details import Estimated
from eyeline.core.formats.detect_format import LabelSet, depth_of, find_labels, recognise, why_unrecognised
from eyeline.core.formats.file_attributes import settle_attributes
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.import_options import ImportOptions
from eyeline.core.formats.import_plan import ImportPlan
from eyeline.core.formats.import_scope import images_wanted, only_wanted, unlisted_images
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.placement import DECLARED, Placement
from eyeline.core.formats.points.landmarks import keyed_like
from eyeline.core.formats.points.point_names import side_of
from eyeline.core.formats.poses.angle_check import check_angles, sample_of
from eyeline.core.formats.poses.converting import (
    convert_poses,
    gather_poses,
    ids_lacking_angles,
    settle_rolls,
)
from eyeline.core.formats.poses.placeless import find_hosts, in_box_of, with_pose_of
from eyeline.core.formats.registry import format_named
from eyeline.core.formats.shape_faces import make_faces
from eyeline.core.formats.shapes import is_face
from eyeline.core.formats.tables.sheets import is_table
from eyeline.core.garbage import without_garbage_collection
from eyeline.core.labelling.merge_faces import count_doubled, without_repeats
from eyeline.core.points import Points
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.scheme import EYES, Scheme
from eyeline.core.store.edits import (
    FaceChange,
    LayerChange,
)
from eyeline.core.store.project import Project
from eyeline.core.store.records import NO_MARKS, Layer
from eyeline.core.wording import count_of

__all__ = ["ImportOptions", "ImportPlan", "import_labels", "plan_import"]

_MOST_REPLANNINGS = 10
_FACES_SHOWN = 6


@without_garbage_collection()
def import_labels(project: Project, source: Path | str, options: ImportOptions | None = None) -> ImportPlan:
    """Import a file, or a folder of per-image files, at once. The project is backed up first."""
    for _ in range(_MOST_REPLANNINGS):
        with suppress(Outdated):  # another writer changed the layer while the file was read
            return _import_once(project, source, options)
    return _import_once(project, source, options)


def _import_once(project: Project, source: Path | str, options: ImportOptions | None) -> ImportPlan:
    if (plan := _plan(project, source, options, UNWATCHED, is_for_now=True)).changes:
        project.apply(plan.edit)
    return plan


@without_garbage_collection()
def plan_import(
    project: Project, source: Path | str, options: ImportOptions | None = None, progress: Progress = UNWATCHED
) -> ImportPlan:
    """What an import would do."""
    return _plan(project, source, options, progress, is_for_now=False)


def _plan(
    project: Project, source: Path | str, options: ImportOptions | None, progress: Progress, is_for_now: bool
) -> ImportPlan:
    options = options or ImportOptions()
    with Decoder(options.encoding).in_use():
        found, passed_over = _choose(Path(os.path.abspath(source)), options, progress)  # noqa: PTH100
    if options.from_layer is not None and found.format is not eyeline_project.FORMAT:
        raise EyelineError("--from-layer is for another project's file.")
    if listed := scheme_listed(options.points):
        options = replace(options, points=listed)
    context = ImportContext(project, found.files, options, progress, is_for_now)
    context.landmarks.is_listed = bool(listed)
    for other in passed_over:
        context.pass_over(f"{other.format.name} files of other sets", len(other.files))
    _read(context, found)
    layer, is_new = _layer_for(context, found.source)
    state = project.state_of(layer.name)
    entries = context.entries()
    if options.labelled_size == DECLARED:
        _resize_from_declared(context, entries)
    entries = without_doubtful(context, entries, progress)
    if not any(e.faces or e.placeless or e.done or any(e.marks) or e.attributes for e in entries):
        _explain_emptiness(context, found)
    if found.format.name != "csv":
        gather_poses(context, entries)
    wanted = images_wanted(context)
    entries = only_wanted(context, entries, wanted)
    faces, marks = project.all_faces(layer), project.all_marks(layer)
    labels = _labels_for(context, entries, layer, faces)
    hosts = find_hosts(context, entries, labels, layer.is_run)
    entries = [entry for entry in entries if entry.is_answered]
    convert_poses(context, entries, labels, hosts)
    plan = ImportPlan(found.format, layer, state, len(entries), context.problems, context.warnings)
    plan.passed_over = context.passed_over
    plan.is_own_layer = context.own_layer is not None and layer.parameters == context.own_layer.parameters

    def warn(reason: str) -> None:
        plan.warnings.append(Problem(found.source, "", reason))

    if passed_over:
        warn(f"it also holds {', '.join(map(str, passed_over[:5]))}, which was not read")
    kinds = {type(face.eyes_source) for entry in entries for face in (*entry.faces, *entry.placeless)}
    if kinds == {Estimated} and not layer.is_run:
        # A run's images are processed, which is not to say that it missed no face.
        options = replace(options, done=bool(options.done))
        warn("these are estimates, which as labels grade nothing. To score them, import them as a run")
    _place(plan, context, entries, listed, layer.is_run or Estimated in kinds, found.source, progress)
    try:  # after the check, since the pictures tell a cause better than a shape does
        placed = (face for entry in entries for face in entry.faces)
        context.landmarks.check_guesses(placed, options.swap_eyes or not options.check)
    except ValueError as error:
        raise FormatError(found.source, f"{error}.") from error
    settle_rolls(context, entries, layer.is_run)
    labelled = [entry for entry in entries if entry.faces]
    context.identify(entry.image for entry in labelled)
    settle_strays(context, progress.each(labelled))
    for entry in entries if hosts else ():
        entry.faces += [in_box_of(row, hosts[row.id], layer.is_run) for row in entry.placeless]
    plan.placed_by_labels = len(hosts) if labels else 0
    if context.poses and not found.format.is_exact:
        check_angles(context, entries, labels, found.source, progress)
    _settle_scheme(plan, context, entries, not faces, warn)
    definitions = settle_attributes(project, entries, context.attributes, warn) if entries else []
    plan.attributes = [change.after.name for change in definitions if change.after and not change.before]
    plan.changes += definitions
    values = project.all_image_attributes()
    if count := sum(plan.add_values(e, values.get(e.image.id, {}), options.replace) for e in entries):
        warn(
            f"{count_of(count, 'image')} with other attributes than the file's will keep them. See --replace"
        )
    if layer.is_run and (entries or not plan.problems):
        unlisted = unlisted_images(context, entries, wanted)
        plan.unlisted, entries = len(unlisted), [*entries, *unlisted]
        if count := sum(entry.image.id in faces for entry in unlisted):
            lose = f"{count_of(count, 'image')} that it does not list will lose the run's earlier faces"
            warn(f"{lose}. To add to a run, give --only-listed")
    upside_down = doubled = 0
    for entry in progress.each(entries):
        incoming = without_repeats(entry.faces)
        if layer.is_run or not context.own_layer:  # another project's labels keep the sources that they have
            incoming = [_prepared(face, layer) for face in incoming]
        doubled += 0 if layer.is_run else count_doubled(incoming)
        upside_down += sum(abs(face.roll or 0) > 135 for face in incoming)
        if entry.placeless and faces and not layer.is_run:
            label = hosts[entry.placeless[0].id]
            plan.add_pose(
                entry,
                label,
                with_pose_of(entry.faces[0], label, context.poses[entry.faces[0].id]),
                options.replace,
            )
        else:
            plan.add_faces(entry, faces.get(entry.image.id, []), incoming, options.replace)
        plan.add_marks(entry, marks.get(entry.image.id, NO_MARKS), entry.image.id in faces, options)
    if doubled:
        warn(f"it has {count_of(doubled, 'face')} on top of another. Import each person's labels as a layer")
    if upside_down > plan.faces / 2:
        warn("most faces come out upside down. If it names eyes from the viewer's side, swap the eyes")
    if not layer.is_run and (count := sum(marks.get(e.image.id, e.marks).review for e in entries)):
        warn(f"labels on {count_of(count, 'image')} are unconfirmed, and count only after `eyeline confirm`")
    if is_new and plan.changes:
        plan.changes.insert(0, LayerChange(None, plan.layer))
    elif plan.layer != layer and any(isinstance(change, FaceChange) for change in plan.changes):
        plan.changes.insert(0, LayerChange(layer, plan.layer))
    else:
        plan.layer = layer
    return plan


def _labels_for(
    context: ImportContext, entries: list[ImportedImage], layer: Layer, own: dict[int, list[Face]]
) -> dict[int, list[Face]]:
    """Those that place rows with no position and judge angles: a label layer's own, or else the truth's."""
    if (own and not layer.is_run) or not context.poses:
        return own
    project, truth = context.project, context.project.layer()
    if any(entry.placeless for entry in entries) or ids_lacking_angles(context):
        return project.all_faces(truth)
    return project.all_faces(
        truth, [entry.image.id for entry in sample_of(entries, project.face_counts(truth))]
    )


def _resize_from_declared(context: ImportContext, entries: list[ImportedImage]) -> None:
    for entry in entries:
        if entry.declared_size:
            resized = Placement("", labelled_size=entry.declared_size)
            entry.faces = resized.on_picture(entry.faces, context.size_of(entry.image), 1)


def _place(
    plan: ImportPlan,
    context: ImportContext,
    entries: list[ImportedImage],
    listed: Scheme | None,
    are_estimates: bool,
    source: Path,
    progress: Progress,
) -> None:
    """Put the faces where the options say. Raises Misplaced if the pictures show that to be wrong."""
    project, options = context.project, context.options
    placement = Placement(
        plan.format.name, options.swap_eyes, options.coordinates, options.scale, options.labelled_size
    )
    labelled, orders = [entry for entry in entries if entry.faces], context.landmarks.file_orders
    if listed:
        for entry in labelled:
            entry.faces = [renamed(face, listed) for face in entry.faces]
    if options.labelled_size == DECLARED:  # which has been applied
        placement = replace(placement, labelled_size=None)
    for entry in spread(labelled, _FACES_SHOWN):
        with suppress(ImageError):
            [face] = placement.applied([max(entry.faces, key=lambda face: face.size)], project, entry.image)
            plan.sample.append((entry.image, in_file_order(face, orders)))
    if options.check and not plan.format.is_exact:
        cause, doubt = check_placement(project, labelled, placement, are_estimates, progress)
        if cause and orders:  # the advice must count the points as the file does
            labelled = [replace(e, faces=[in_file_order(face, orders) for face in e.faces]) for e in labelled]
            cause = check_placement(project, labelled, placement, are_estimates, progress).cause or cause
        if cause:
            raise Misplaced(f"{source.name}: {cause}", plan.sample)
        if doubt:
            plan.warnings.append(Problem(source, "", doubt))
    for entry in progress.each(labelled) if listed or placement.described() else ():
        faces, entry.faces = entry.faces, []
        try:
            faces = placement.applied(faces, project, entry.image)
        except ImageError as error:
            plan.problems.append(Problem(entry.file, entry.place, str(error)))
            entry.damaged = True
        else:
            entry.faces = [in_known_order(face, listed) for face in faces] if listed else faces


def _settle_scheme(
    plan: ImportPlan,
    context: ImportContext,
    entries: list[ImportedImage],
    is_empty: bool,
    warn: Callable[[str], None],
) -> None:
    """A layer that is empty or has plain eyes takes the file's scheme. Any other keeps its own."""
    used = Counter(face.points.scheme for entry in entries for face in entry.faces if face.points)
    stated = context.landmarks.described if not context.landmarks.given else None
    plan.scheme = stated or max(used, key=used.__getitem__, default=EYES)
    if plan.scheme != EYES and (is_empty or plan.layer.scheme == EYES):
        plan.layer = replace(plan.layer, scheme=plan.scheme)
    ours, outside = plan.layer.scheme, 0
    others = {
        scheme: scheme if stated == ours else keyed_like(scheme, ours) for scheme in used if scheme != ours
    }
    for entry in entries if others else ():
        for at, face in enumerate(entry.faces):
            if face.points and (scheme := others.get(face.points.scheme)):
                entry.faces[at] = replace(face, points=Points(scheme, face.points.packed))
                outside += entry.faces[at].count_outside(ours)
    if outside:
        warn(
            f'the layer\'s scheme "{ours.name}" has no place for {count_of(outside, "point")}. '
            "They are kept on the faces, and show when the layer has their scheme"
        )
    if not stated and not plan.scheme.right_eye:
        warn(
            f"it is unknown which of its {len(plan.scheme)} points are eyes. Give their scheme with --points"
        )


def _choose(source: Path, options: ImportOptions, progress: Progress) -> tuple[LabelSet, list[LabelSet]]:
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
        is_yaml = source.suffix.lower() in (".yaml", ".yml")
        if not (wanted or seen) and is_yaml:  # older sets state no `kpt_shape`
            wanted = format_named("yolo", "read")
        if not (kind := wanted or seen):
            raise why_unrecognised(source)
        if is_yaml:  # it only describes the files around it
            found, others = _choose(source.parent, replace(options, format=kind.name), progress)
            files = [file for file in found.files if file.suffix.lower() not in (".yaml", ".yml")]
            return found._replace(files=[source, *files]), others
        return LabelSet(kind, source, [source]), []
    sets = [found for found in find_labels(source, progress) if wanted in (None, found.format)]
    if not sets and (source / PROJECT_FILE).is_file():
        return _choose(source / PROJECT_FILE, options, progress)
    if not sets:
        raise EyelineError(f"There are no {name or 'annotation'} files in {source}.")
    if len(sets) > 1 and depth_of(sets[0]) == depth_of(sets[1]):
        listed = ", ".join(map(str, sets[:5]))
        raise EyelineError(f"{source} holds several sets of labels: {listed}. Name one file, or a format.")
    return sets[0], sets[1:]


def _layer_for(context: ImportContext, source: Path) -> tuple[Layer, bool]:
    """And whether it is new."""
    project, options = context.project, context.options
    usual = context.own_layer or Layer(name=source.stem if options.as_run else project.layer().name)
    layer = project.find_layer(name := options.layer or usual.name)
    if options.only_listed and not (options.as_run or (layer and layer.is_run)):
        raise EyelineError("--only-listed is for predictions. Add --run.")
    if not layer:
        return Layer(name=name, is_run=options.as_run, parameters=usual.parameters), True
    if context.own_layer and not options.layer and layer.parameters != usual.parameters:
        raise EyelineError(
            f'There is already a layer named "{name}", which did not come from this file. '
            "Name a new layer with --layer, or name that one to add to it."
        )
    if layer.estimator:
        raise EyelineError(f'"{name}" holds the results of an estimator. Choose another layer name.')
    if options.as_run and not layer.is_run:
        raise EyelineError(f'"{name}" holds labels, not predictions. Choose another layer name.')
    return layer, False


def _read(context: ImportContext, found: LabelSet) -> None:
    assert found.format.read
    suffixes = found.format.suffixes if found.format.per_image else ()
    strays = [
        f for f in found.unrecognised if f.suffix.lower() in suffixes and context.names.with_stem(f.stem)
    ]
    for file in (*found.files, *strays):
        try:
            context.read_file(file, found.format.read, found.format.name)
        except FormatError as error:
            if file == found.source:
                raise
            context.problems.append(error.problem)
    make_faces(context)
    for file in sorted({*found.unrecognised} - {*strays} - context.decoder.files):
        context.pass_over(f"{file.suffix.lower()} files in no known format")


def _explain_emptiness(context: ImportContext, found: LabelSet) -> None:
    labels = sorted(filter(None, context.labels))
    if labels and not any(side_of(label) or is_face(label) for label in labels):
        some = ", ".join(f'"{label[:30]}"' for label in labels[:8])
        reason = f"nothing in it is labelled right_eye, left_eye or face. Its labels include {some}."
        reason += " If its points are those of faces, name them with --points."
        raise FormatError(found.source, reason)
    if not (context.problems or context.options.done or context.options.as_run):
        raise FormatError(found.source, f"it is in the format {found.format.name}, but holds no faces.")


def _prepared(face: Face, layer: Layer) -> Face:
    if layer.is_run:
        return replace(face, eyes_source=None, pose_source=None)
    if face.eyes_source and (face.pose_source or not face.has_pose):
        return face
    pose_source = face.pose_source or (IMPORTED if face.has_pose else None)
    return replace(face, eyes_source=face.eyes_source or IMPORTED, pose_source=pose_source)

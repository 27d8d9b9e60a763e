"""Exporting a layer, with an account of everything that the format could not hold."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from eyeline.core.attributes import SPLIT
from eyeline.core.errors import EyelineError
from eyeline.core.face import Face
from eyeline.core.files.atomic_write import Destination, OutputFile, as_bytes
from eyeline.core.files.folder import EXPORT_MARKER, walk
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.details import image_details
from eyeline.core.formats.export_context import ExportContext, ExportedImage, ExportOptions
from eyeline.core.formats.poses.pose_details import can_convert
from eyeline.core.formats.registry import format_named
from eyeline.core.garbage import without_garbage_collection
from eyeline.core.labelling.points.scheme_draft import load_scheme
from eyeline.core.labelling.tracks.clip import clips_with
from eyeline.core.labelling.tracks.tracks import with_tracks
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.scheme import EYES
from eyeline.core.store.destinations import destination
from eyeline.core.store.filters import Filter
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Marks, Training
from eyeline.core.wording import count_lines, count_of

__all__ = ["ExportOptions", "ExportReport", "export_layer", "export_text", "suggested_place"]

_FRAMES_FOLDER = "frames"
_FILTERED = "faces that fail the filter, left out"
_MARKER_TEXT = "Eyeline exported this folder, and does not search it for images or labels.\n"
_LOST_DETAILS: dict[str, Callable[[Face], object]] = {
    "their yaw and pitch": lambda face: face.has_pose,
    "their own centre and size": lambda face: face.own_box and face.right_eye and face.left_eye,
    "their own roll": lambda face: face.roll is not None and not face.visible_eyes,
    "their confidence": lambda face: face.confidence is not None,
    "their person": lambda face: face.person,
    "their note": lambda face: face.note,
    "their attributes": lambda face: face.attributes,
}


@dataclass(frozen=True)
class ExportReport:
    format: Format
    out: Path
    images: int
    faces: int
    files: int
    notes: dict[str, int]  # what was left out or changed, and how many

    def summary(self) -> str:
        return f"Wrote {count_of(self.faces, 'face')} on {count_of(self.images, 'image')} to {self.out}."

    def note_lines(self) -> list[str]:
        return count_lines(self.notes)


@without_garbage_collection()
def export_layer(
    project: Project,
    format: str,
    out: Path | str,
    options: ExportOptions | None = None,
    progress: Progress = UNWATCHED,
) -> ExportReport:
    """Write a file, or a folder for a per-image format."""
    kind, place, options = format_named(format, "write"), Path(out).resolve(), options or ExportOptions()
    _check_place(project, kind, place)
    export = _prepare(project, kind, place, options, progress)
    to = replace(
        export_destination(project, format, Path(out), replace(options, images=None)),
        omitted=export.omitted,
        filter=", ".join(filter(None, ("done" if options.done_only else "", options.where))),
        filtered=export.filtered,
    )
    written = to.write(_files(kind, export))
    export.notes.update(written.notes)
    return _report(kind, export, written.files)


def export_destination(project: Project, format: str, out: Path, options: ExportOptions) -> Destination:
    """Its `check` refuses early, where the layer has yet to be computed."""
    kind, layer = format_named(format, "write"), project.layer(options.layer)
    to = destination(project, out, kind.name, [layer], options.images, options.overwrite)
    return replace(to, is_folder=kind.per_image, is_whole=kind.is_data_set or not kind.per_image)


def export_text(
    project: Project, format: str, options: ExportOptions | None = None
) -> tuple[str, ExportReport]:
    """The main file of a single-file format, for a pipe."""
    kind = format_named(format, "write")
    if kind.per_image:
        raise EyelineError(f"{kind.name} is a folder of files, so it needs a folder to go to.")
    out = Path(f"labels{kind.suffixes[0]}").absolute()
    export = _prepare(project, kind, out, options or ExportOptions(), UNWATCHED)
    outputs = {output.name: output.content for output in _outputs(kind, export)}
    text = as_bytes(outputs.pop(out.name)).decode()
    export.note("files that go beside it, left out", len(outputs))
    return text, _report(kind, export, 1)


def suggested_place(project: Project, kind: Format, layer: str) -> Path:
    name = re.sub(r"[^\w-]+", "_", layer).strip("_")
    name += "" if kind.name in ("csv", "json") else f"_{kind.name}"
    return project.root / "exports" / (name if kind.per_image else name + kind.suffixes[0])


def _outputs(kind: Format, export: ExportContext) -> Iterator[OutputFile]:
    assert kind.write
    if kind.has_images:
        yield OutputFile(EXPORT_MARKER, _MARKER_TEXT)
    if Holds.FRAMES not in kind.holds and (frames := sum(i.image.frame is not None for i in export.items)):
        folder = _FRAMES_FOLDER if kind.per_image else f"{export.out.stem}_{_FRAMES_FOLDER}"
        _check_free_of_images(export.project, export.folder / folder, kind)
        export.note(f"video frames, written as pictures in {folder}", frames)
        yield OutputFile(f"{folder}/{EXPORT_MARKER}", _MARKER_TEXT)
        yield from export.frame_pictures(folder)
    yield from kind.write(export)


def _files(kind: Format, export: ExportContext) -> Iterator[OutputFile]:
    for file in _outputs(kind, export):  # one that names no image tells of them all
        yield file if file.images else file._replace(images=[item.image.id for item in export.written()])


def _report(kind: Format, export: ExportContext, files: int) -> ExportReport:
    items = export.written()
    faces = sum(len(item.faces) for item in items) - export.faces_left_out
    return ExportReport(kind, export.out, len(items), faces, files, dict(export.notes))


def _check_place(project: Project, kind: Format, out: Path) -> None:
    if kind.per_image and out.exists() and not out.is_dir():
        raise EyelineError(f"{out} is a file, and {kind.name} needs a folder.")
    if not kind.per_image and out.is_dir():
        raise EyelineError(f"{out} is a folder. Name a file, such as {out / 'labels'}{kind.suffixes[0]}.")
    if kind.has_images:
        _check_free_of_images(project, out, kind)


def _check_free_of_images(project: Project, out: Path, kind: Format) -> None:
    """The marker would hide the user's own photos from their project."""
    is_ours = (out / EXPORT_MARKER).exists() and out != project.root.resolve()
    if not is_ours and any(files for _, files in walk(out)):
        raise EyelineError(f"{out} holds other images. Choose a new folder for {kind.name}.")


def _prepare(
    project: Project, kind: Format, out: Path, options: ExportOptions, progress: Progress
) -> ExportContext:
    layer, folder = project.layer(options.layer), project.root / project.relative(options.folder or ".")
    if options.points:
        layer = replace(layer, scheme=load_scheme(options.points))
    listed = project.images(sampled=False)
    chosen = options.images
    if chosen is None:
        chosen = project.images(under=folder, sampled=False) if options.folder else listed
    images = project.catch_up(chosen)
    everything = listed if images == chosen else project.images(sampled=False)
    start = project.relative(folder if folder.is_dir() else folder.parent)
    prefix = "" if start == "." else f"{start}/"
    faces, marks, no_marks = project.all_faces(layer), project.all_marks(layer), Marks()
    if layer.is_run:
        faces = with_tracks(project, layer, clips_with(project, images, everything).values(), faces)
    values = project.all_image_attributes()
    out_folder = out if kind.per_image else out.parent
    export = ExportContext(project, everything, layer, out, out_folder, options, progress, prefix)
    if export.convention and not kind.holds_angles:
        raise EyelineError(f"{kind.name} holds no angles, so it takes no --angles.")
    export.omitted = {image.id for image in everything} - {image.id for image in images}
    displaced, wanted = _displaced(everything), Filter.parse(project, options.where)
    passing = {image.id for image in replace(wanted, on_faces=()).images(project, layer, images)}
    for image in images:
        name = image.path.removeprefix(prefix)
        item = ExportedImage(
            image, name, faces.get(image.id, []), marks.get(image.id, no_marks), values.get(image.id, {})
        )
        if options.done_only and not item.marks.done:
            export.filtered.add(image.id)
        elif image.id not in passing or (wanted.on_faces and not any(map(wanted.passes, item.faces))):
            export.filtered.add(image.id)
            export.note(_FILTERED, len(item.faces))
        elif image.id in displaced:
            export.omitted.add(image.id)
            has_labels = bool(item.faces) or any(item.marks)
            export.note("missing images whose name another image has now, left out", has_labels)
        elif item.marks.review:
            export.omitted.add(image.id)
            export.note("images that changed after they were labelled, left out until `eyeline confirm`")
        elif held := _part_held(export, kind, _part_passing(export, wanted, item)):
            export.items.append(held)
    return export


def _part_passing(export: ExportContext, wanted: Filter, item: ExportedImage) -> ExportedImage:
    if not wanted.on_faces or len(faces := list(filter(wanted.passes, item.faces))) == len(item.faces):
        return item
    export.note(_FILTERED, len(item.faces) - len(faces))
    export.note("images that lost some faces to the filter, so are not done and not whole for training")
    return item._replace(faces=faces, marks=item.marks._replace(done=False))


def _displaced(images: list[Image]) -> set[int]:
    """The missing images whose labels would be read as another picture's."""
    if not (missing := [image for image in images if image.missing]):
        return set()
    present = {image.path for image in images if not image.missing}
    places = Counter((image.path, image.frame) for image in missing)
    return {image.id for image in missing if image.path in present or places[image.path, image.frame] > 1}


def _part_held(export: ExportContext, kind: Format, item: ExportedImage) -> ExportedImage | None:
    """The part of an image's labels that the format can hold.

    An image that nobody has labelled is left out, since training would take it for one with no face.
    """
    holds, marks = kind.holds, item.marks
    if marks.error and Holds.FAILURES not in holds:
        export.note("images that the run failed on, left out")
        return None
    says_something = any(marks) if Holds.FAILURES in holds else image_details(marks)
    if kind.name == "json" and not export.layer.is_run:  # in a run, a listed image counts as processed
        says_something = says_something or bool(item.attributes)
    if not (item.faces or says_something or (kind.name == "overlays" and item.image.frame is None)):
        export.note("images with attributes but no labels, not written", bool(item.attributes))
        return None
    if Holds.POINTS in holds and kind.name not in ("json", "overlays", "overlays-video"):
        item = item._replace(faces=[_without_untouched(export, face) for face in item.faces])
    if Holds.OTHER_POINTS not in holds:
        scheme = export.layer.scheme if Holds.POINTS in holds else EYES
        which = "outside the layer's scheme" if Holds.POINTS in holds else "besides the eyes"
        export.note(
            f"points {which}, not written", sum(f.count_outside(scheme) for f in item.faces if f.points)
        )
    if convention := export.convention:
        lacking = sum(not can_convert(face, convention) for face in item.faces)
        export.note(f"faces that lack an angle that {convention} needs, written in eyeline's", lacking)
    if Holds.STILLS in holds:
        return item
    if Holds.MARKS not in holds:
        export.note("images written without their flag or note", bool(marks.flagged or marks.note))
        export.note(
            "pictures that trained the model, written without that mark, so they would count in a score",
            marks.training is Training.YES,
        )
        lost = item.attributes.keys() - ({SPLIT} if kind.name == "yolo" else set())
        export.note("images written without their attributes", bool(lost))
        if item.faces and marks.done != kind.marks_every_face:
            export.note(f"images that will read back as {'not done' if marks.done else 'done'}")
    faces = [face for face in item.faces if _holds_face(export, holds, face)]
    return item._replace(faces=faces) if faces or (marks.done and not item.faces) else None


def _without_untouched(export: ExportContext, face: Face) -> Face:
    if not (face.points and (untouched := face.points.untouched)):
        return face
    export.note("untouched points of a mean shape, left out until they are moved or kept", len(untouched))
    return face.with_points(face.points.scheme, dict.fromkeys(untouched))


def _holds_face(export: ExportContext, holds: Holds, face: Face) -> bool:
    eyes = [eye for eye in (face.right_eye, face.left_eye) if eye]
    needs_eyes = bool(export.layer.scheme.right_eye) or Holds.POINTS not in holds
    for lacking, applies, which in (
        (Holds.BOXES, len(eyes) < 2 and needs_eyes, "faces without two eyes"),
        (Holds.HIDDEN_EYES, not all(eye.visible for eye in eyes), "faces with a hidden eye"),
        (Holds.DETAILS, face.ignored, "ignored faces"),
    ):
        if applies and lacking not in holds:
            export.note(f"{which}, left out")
            return False
    if Holds.DETAILS not in holds:
        for what, has in _LOST_DETAILS.items():
            export.note(f"faces written without {what}", bool(has(face)))
        is_estimate = face.is_assisted or export.layer.is_run
        export.note("faces from an estimator or tracker, written without that source", is_estimate)
    return True

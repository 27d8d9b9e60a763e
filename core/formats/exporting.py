"""Exporting a layer, with an account of everything that the format could not hold."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from eyeline.core.errors import EyelineError
from eyeline.core.face import Face
from eyeline.core.formats.base import Format, Holds, Output, without_collecting
from eyeline.core.formats.details import image_details
from eyeline.core.formats.frames import FRAMES_FOLDER
from eyeline.core.formats.registry import format_named
from eyeline.core.formats.saving import save
from eyeline.core.formats.writing import Export, ExportOptions, Item
from eyeline.core.store.folder import EXPORT_MARKER, is_media, walk
from eyeline.core.store.project import Project
from eyeline.core.store.records import Marks
from eyeline.core.wording import count_of

__all__ = ["ExportOptions", "ExportReport", "export_layer", "export_text", "suggested_place"]

_PROGRESS_STEPS = 500
_MARKER_TEXT = "Eyeline exported this folder, and does not search it for images or labels.\n"
_LOST_DETAILS: dict[str, Callable[[Face], object]] = {
    "their yaw and pitch": lambda face: face.yaw is not None or face.pitch is not None,
    "their own centre and size": lambda face: face.own_box and face.right_eye and face.left_eye,
    "their own roll": lambda face: face.roll is not None and not face.visible_eyes,
    "their confidence": lambda face: face.confidence is not None,
    "their person": lambda face: face.person,
    "their note": lambda face: face.note,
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
        return [f"{what[0].upper()}{what[1:]}: {count:,}" for what, count in self.notes.items()]


@without_collecting()
def export_layer(
    project: Project,
    format: str,
    out: Path | str,
    options: ExportOptions | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> ExportReport:
    """Write a file, or a folder for a per-image format. `progress` may raise `Cancelled`."""
    kind, out, options = format_named(format, "write"), Path(out).resolve(), options or ExportOptions()
    _check_place(project, kind, out)
    export, covered = _prepare(project, kind, out, options, progress)
    root = project.root.resolve()
    protected = {project.file.resolve()}
    if kind.has_images or is_media(out.name):
        protected |= {root / image.path for image in project.images(sampled=False)}
    files = save(
        _outputs(kind, export),
        export.folder,
        f"{kind.name}\n{root}\n{out}",
        covered,
        protected,
        options.overwrite,
    )
    return _report(kind, export, files)


def export_text(
    project: Project, format: str, options: ExportOptions | None = None
) -> tuple[str, ExportReport]:
    """The main file of a single-file format, for a pipe."""
    kind = format_named(format, "write")
    if kind.per_image:
        raise EyelineError(f"{kind.name} is a folder of files, so it needs a folder to go to.")
    out = Path(f"labels{kind.suffixes[0]}").absolute()
    export, _ = _prepare(project, kind, out, options or ExportOptions(), lambda done, total: None)
    outputs = {output.name: output.content for output in _outputs(kind, export)}
    text = str(outputs.pop(out.name))
    export.note("files that go beside it, left out", len(outputs))
    return text, _report(kind, export, 1)


def suggested_place(project: Project, kind: Format, layer: str) -> Path:
    name = re.sub(r"[^\w-]+", "_", layer).strip("_")
    name += "" if kind.name in ("csv", "json") else f"_{kind.name}"
    return project.root / "exports" / (name if kind.per_image else name + kind.suffixes[0])


def _outputs(kind: Format, export: Export) -> Iterator[Output]:
    assert kind.write
    if kind.has_images:
        yield Output(EXPORT_MARKER, _MARKER_TEXT)
    if Holds.FRAMES not in kind.holds and (frames := sum(i.image.frame is not None for i in export.items)):
        folder = FRAMES_FOLDER if kind.per_image else f"{export.out.stem}_{FRAMES_FOLDER}"
        _check_free_of_images(export.project, export.folder / folder, kind)
        export.note(f"video frames, written as pictures in {folder}", frames)
        yield Output(f"{folder}/{EXPORT_MARKER}", _MARKER_TEXT)
        yield from export.frame_pictures(folder)
    yield from kind.write(export)


def _report(kind: Format, export: Export, files: int) -> ExportReport:
    return ExportReport(
        kind, export.out, export.images_written, export.faces_written, files, dict(export.notes)
    )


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
    project: Project, kind: Format, out: Path, options: ExportOptions, progress: Callable[[int, int], None]
) -> tuple[Export, set[str]]:
    """The export, and the paths of all the images in its scope."""
    layer, folder = project.layer(options.layer), project.root / project.relative(options.folder or ".")
    images = project.images(under=folder, sampled=False) if options.images is None else options.images
    start = project.relative(folder if folder.is_dir() else folder.parent)
    skip, done = 0 if start == "." else len(start) + 1, 0
    faces, marks, no_marks = project.all_faces(layer), project.all_marks(layer), Marks()

    def advance() -> None:
        nonlocal done
        done += 1
        if done % (1 + len(export.items) // _PROGRESS_STEPS) == 0:
            progress((done - 1) % len(export.items) + 1, len(export.items))  # frames take two passes

    export = Export(project, layer, [], out, out if kind.per_image else out.parent, options, advance)
    for image in images:
        item = Item(image, image.path[skip:], faces.get(image.id, []), marks.get(image.id, no_marks))
        if (item.marks.done or not options.done_only) and (held := _held(export, kind, item)):
            export.items.append(held)
    return export, {image.path for image in images}


def _held(export: Export, kind: Format, item: Item) -> Item | None:
    """The part of an image's labels that the format can hold.

    An image that nobody has labelled is left out, since training would take it for one with no face.
    """
    holds, marks = kind.holds, item.marks
    if marks.error and Holds.FAILURES not in holds:
        export.note("images that the run failed on, left out")
        return None
    says_something = any(marks) if Holds.FAILURES in holds else image_details(marks)
    if not (item.faces or says_something or (kind.name == "overlays" and item.image.frame is None)):
        return None
    if Holds.STILLS in holds:
        return item
    if Holds.MARKS not in holds:
        export.note("images written without their flag or note", bool(marks.flagged or marks.note))
        if item.faces and marks.done != kind.marks_every_face:
            export.note(f"images that will read back as {'not ' * marks.done}done")
    faces = [face for face in item.faces if _holds_face(export, holds, face)]
    return item._replace(faces=faces) if faces or (marks.done and not item.faces) else None


def _holds_face(export: Export, holds: Holds, face: Face) -> bool:
    eyes = [eye for eye in (face.right_eye, face.left_eye) if eye]
    for lacking, applies, which in (
        (Holds.BOXES, len(eyes) < 2, "faces without two eyes"),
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

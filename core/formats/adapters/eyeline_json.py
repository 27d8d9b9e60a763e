"""Our JSON: everything that a layer says, at full precision, with a line a face."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from eyeline.core.face import Eye, Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import FormatError, number, read_json
from eyeline.core.formats.base import Format, Holds, text_like
from eyeline.core.formats.details import Details, face_from, flag, image_details, marks_from
from eyeline.core.formats.export_context import ExportContext, ExportedImage, json_object, json_text
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.shapes import EYE_LABELS

VERSION = 2
_OWN_MARKS = ("error", "rejected")


def _read(context: ImportContext) -> None:
    document = read_json(context.file)
    if (version := number(document["version"], "the version")) > VERSION:
        raise FormatError(context.file, "it is from a newer Eyeline. Upgrade Eyeline to read it.")
    context.is_version_1 = version == 1
    for index, image in enumerate(document["images"]):
        with context.at(f"images[{index}]"):
            entry = context.entry(image["image"], image.get("frame"))
            error, rejected = (str(image.get(key) or "") for key in _OWN_MARKS)
            entry.marks = marks_from(image)._replace(error=error, rejected=rejected)
            entry.done = entry.marks.done
            taken = {face.id for face in entry.faces}
            for position, fields in enumerate(image.get("faces") or ()):
                with context.at(f"images[{index}].faces[{position}]", entry):
                    right, left = (_eye(fields.get(label)) for label in EYE_LABELS)
                    face = face_from(right, left, None, fields)
                    if (face_id := str(fields.get("id") or "")) and face_id not in taken:
                        face = replace(face, id=face_id)
                    taken.add(face.id)
                    entry.faces.append(face)


def _eye(fields: Any) -> Eye | None:
    if fields is None:
        return None
    return Eye(number(fields["x"], "x"), number(fields["y"], "y"), not flag(fields.get("hidden"), "hidden"))


def _face_fields(export: ExportContext, face: Face) -> Details:
    fields: Details = {"id": face.id}
    for label, eye in zip(EYE_LABELS, (face.right_eye, face.left_eye), strict=True):
        if eye:
            fields[label] = {"x": eye.x, "y": eye.y} | ({} if eye.visible else {"hidden": True})
    fields |= {"x": face.x, "y": face.y, "size": face.size}
    return fields | ({} if face.roll is None else {"roll": face.roll}) | export.details(face)


def _image_text(export: ExportContext, item: ExportedImage) -> str:
    fields: Details = {"image": item.name} | ({} if item.image.frame is None else {"frame": item.image.frame})
    fields |= image_details(item.marks) | {k: v for k in _OWN_MARKS if (v := getattr(item.marks, k))}
    faces = ",".join(f"\n  {json_text(_face_fields(export, face))}" for face in item.faces)
    return f'{json_text(fields)[:-1]}, "faces": [{faces}\n]}}'


def _write(export: ExportContext) -> Iterator[OutputFile]:
    layer = export.layer
    about: Details = {"name": layer.name, "is_run": layer.is_run}
    if layer.estimator:
        about |= {"estimator": layer.estimator, "version": layer.version, "parameters": layer.parameters}
    images = ",\n".join(_image_text(export, item) for item in export.each())
    members = {"format": '"eyeline"', "version": str(VERSION), "layer": json_text(about)}
    yield OutputFile(export.out.name, json_object(members | {"images": f"[\n{images}\n]"}))


_recognises = text_like("{", r'"format"\s*:\s*"eyeline"')
FORMAT = Format("json", "Eyeline JSON", [".json"], _recognises, _read, _write, Holds.EVERYTHING)

"""Our JSON: everything that a layer says, at full precision, with a line a face."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from eyeline.core.errors import EyelineError
from eyeline.core.face import Eye, Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import FormatError, number, read_json
from eyeline.core.formats.base import Format, Holds, text_like
from eyeline.core.formats.details import (
    ESCAPE,
    FACE_DETAILS,
    IMAGE_DETAILS,
    Details,
    face_from,
    flag,
    image_details,
)
from eyeline.core.formats.export_context import (
    ExportContext,
    ExportedImage,
    json_object,
    json_text,
    triples_text,
    with_member,
)
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.points.landmarks import Layout, description_of, scheme_described
from eyeline.core.formats.poses.pose_details import CONVENTION, POSE_DETAILS
from eyeline.core.scheme import EYES, Scheme

VERSION = 2
_WITH_CONVENTIONS = 3  # an earlier Eyeline would take such a file's angles for ours
_OWN_MARKS = ("error", "rejected")


def _read(context: ImportContext) -> None:
    document = read_json(context.file, packed="points")
    if (version := number(document["version"], "the version")) > _WITH_CONVENTIONS:
        raise FormatError(context.file, "it is from a newer Eyeline. Upgrade Eyeline to read it.")
    context.is_version_1 = version == 1
    context.is_our_export = True
    context.has_fixed_angles = not context.convention
    context.lists_all_it_processed = bool((document.get("layer") or {}).get("is_run"))
    context.describe({"scheme": EYES.name} | document)
    try:
        layouts = [
            Layout(scheme_described(each))
            for each in (document.get("scheme", EYES.name), *document.get("other_schemes", ()))
        ]
    except EyelineError as failure:
        raise FormatError(context.file, str(failure)) from failure
    for index, image in enumerate(document["images"]):
        with context.at(f"images[{index}]"):
            entry = context.entry(image["image"], image.get("frame"))
            error, rejected = (str(image.get(key) or "") for key in _OWN_MARKS)
            entry.take_marks(_details(image, IMAGE_DETAILS))
            entry.marks = entry.marks._replace(error=error, rejected=rejected)
            entry.done = entry.marks.done
            taken = {face.id for face in entry.faces}
            for position, fields in enumerate(image.get("faces") or ()):
                with context.at(f"images[{index}].faces[{position}]", entry):
                    right, left = (_eye(fields.get(label)) for label in EYES.names)
                    points = None
                    if (values := fields.pop("points", None)) is not None:
                        points = layouts[fields.get("scheme", 0)].points_of_triples(values)
                        if names := fields.get("untouched"):
                            points = points.with_untouched(map(points.scheme.names.index, names))
                    details: tuple[str, ...] = FACE_DETAILS
                    if CONVENTION in fields:
                        details, context.has_fixed_angles = (*details, *POSE_DETAILS), False
                    face = face_from(right, left, None, _details(fields, details), points)
                    if (face_id := str(fields.get("id") or "")) and face_id not in taken:
                        face = replace(face, id=face_id)
                    taken.add(face.id)
                    entry.faces.append(face)


def _details(fields: Details, names: tuple[str, ...]) -> Details:
    details = {name: fields[name] for name in names if name in fields}
    if attributes := fields.get("attributes"):
        details |= {ESCAPE + name: value for name, value in attributes.items()}
    return details


def _eye(fields: Any) -> Eye | None:
    if fields is None:
        return None
    return Eye(number(fields["x"], "x"), number(fields["y"], "y"), not flag(fields.get("hidden"), "hidden"))


def _face_text(export: ExportContext, face: Face, schemes: list[Scheme]) -> str:
    fields: Details = {"id": face.id}
    for label, eye in zip(EYES.names, (face.right_eye, face.left_eye), strict=True):
        if eye:
            fields[label] = {"x": eye.x, "y": eye.y} | ({} if eye.visible else {"hidden": True})
    fields |= {"x": face.x, "y": face.y, "size": face.size}
    fields |= ({} if face.roll is None or export.convention else {"roll": face.roll}) | export.plain_details(
        face
    )
    if face.attributes:
        fields["attributes"] = face.attributes
    if not face.points:
        return json_text(fields)
    if index := schemes.index(face.points.scheme):
        fields["scheme"] = index
    if untouched := face.points.untouched:
        fields["untouched"] = [face.points.scheme.names[place] for place in untouched]
    return with_member(json_text(fields), "points", triples_text(face.points, is_exact=True))


def _image_text(export: ExportContext, item: ExportedImage, schemes: list[Scheme]) -> str:
    fields: Details = {"image": item.name} | ({} if item.image.frame is None else {"frame": item.image.frame})
    fields |= image_details(item.marks) | {k: v for k in _OWN_MARKS if (v := getattr(item.marks, k))}
    if item.attributes:
        fields["attributes"] = item.attributes
    faces = ",".join(f"\n  {_face_text(export, face, schemes)}" for face in item.faces)
    return f'{json_text(fields)[:-1]}, "faces": [{faces}\n]}}'


def _write(export: ExportContext) -> Iterator[OutputFile]:
    layer = export.layer
    about: Details = {"name": layer.name, "is_run": layer.is_run}
    if layer.estimator:
        about |= {"estimator": layer.estimator, "version": layer.version, "parameters": layer.parameters}
    used = (face.points.scheme for item in export.items for face in item.faces if face.points)
    schemes = list(dict.fromkeys((layer.scheme, *used)))
    others = {"other_schemes": [description_of(scheme) for scheme in schemes[1:]]} if schemes[1:] else {}
    version = _WITH_CONVENTIONS if export.convention else VERSION
    start = {"format": "eyeline", "version": version, "layer": about, **export.description, **others}
    members = {key: json_text(value) for key, value in start.items()}
    images = (_image_text(export, item, schemes) for item in export.each())
    yield OutputFile(export.out.name, json_object({**members, "images": images}))


_recognises = text_like("{", r'"format"\s*:\s*"eyeline"')
FORMAT = Format(
    "json", "Eyeline JSON", [".json"], _recognises, _read, _write, Holds.EVERYTHING, is_exact=True
)

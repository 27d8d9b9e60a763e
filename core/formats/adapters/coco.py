"""COCO keypoints. Eyes are found by name; visibility is 0 absent, 1 hidden, 2 visible."""

from collections.abc import Iterator
from typing import Any

from eyeline.core.face import SIDES, Eye, Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import FormatError, number, read_json
from eyeline.core.formats.base import Format, Holds, text_like
from eyeline.core.formats.details import Box, Details, face_from, image_details
from eyeline.core.formats.export_context import ExportContext, json_lines, json_object, json_text, short
from eyeline.core.formats.import_context import ImportContext, ImportedImage
from eyeline.core.formats.shapes import EYE_LABELS, FACE, is_face, side_of

_KEYS = r'"(?:file_name|image_id|category_id|supercategory)"\s*:|"(?:licenses|categories)"\s*:\s*\['
_CATEGORY = {"id": 1, "name": FACE, "supercategory": "person", "keypoints": EYE_LABELS, "skeleton": [[1, 2]]}


def _read(context: ImportContext) -> None:
    document = read_json(context.file)
    if isinstance(document, list):
        advice = 'Put it as "annotations" in the set\'s file.'
        raise FormatError(context.file, f"it is a COCO results list, which names no images. {advice}")
    categories = {}
    for category in document["categories"]:
        names = [str(name) for name in category.get("keypoints") or ()]
        context.labels.update(names, [str(category["name"])])
        sides = [side_of(name) for name in names]
        eyes = [sides.index(side) if side in sides else None for side in SIDES]
        categories[str(category["id"])] = eyes, is_face(str(category["name"]))
    entries: dict[str, ImportedImage | None] = {}
    for index, image in enumerate(document["images"]):
        with context.at(f"images[{index}]"):
            key = str(image["id"])
            is_repeat, entries[key] = key in entries, None
            if is_repeat:
                raise ValueError(f"two images have the id {key}, so the faces of both are left out")
            entry = entries[key] = context.entry(image["file_name"])
            context.check_size(entry, image.get("width"), image.get("height"))
            entry.take_marks(image.get("attributes") or {})
    for index, annotation in enumerate(document["annotations"]):
        with context.at(f"annotations[{index}]"):
            if (key := str(annotation["image_id"])) not in entries:
                raise ValueError(f"no image has the id {key}")
            if (kind := str(annotation["category_id"])) not in categories:
                raise ValueError(f"no category has the id {kind}")
            if owner := entries[key]:
                context.at(f"annotations[{index}]", owner)
                owner.faces += _faces(annotation, *categories[kind])


def _faces(annotation: dict[str, Any], eyes: list[int | None], has_face_box: bool) -> list[Face]:
    """`eyes` index its keypoints. Other objects give no face, nor does a person without marked eyes."""
    points = annotation.get("keypoints")
    right, left = (_eye(points, at) if points and at is not None else None for at in eyes)
    box = None
    if has_face_box and annotation.get("bbox"):
        x, y, width, height = (number(value, "the box") for value in annotation["bbox"])
        box = Box(x, y, x + width, y + height)
    if not (right or left or box):
        return []
    details = {"confidence": annotation.get("score"), "ignored": annotation.get("iscrowd")}
    return [face_from(right, left, box, details | (annotation.get("attributes") or {}))]


def _eye(points: list[Any], index: int) -> Eye | None:
    if len(points) < 3 * index + 3:
        raise ValueError("it has fewer keypoints than its category names")
    x, y, state = points[3 * index : 3 * index + 3]
    state = number(state, "a visibility")
    return Eye(number(x, "an eye's x"), number(y, "an eye's y"), state != 1) if state else None


def _annotation(export: ExportContext, face: Face, width: int, height: int) -> Details:
    box, details = export.clipped(face, 0, width, height)
    eyes = face.right_eye, face.left_eye
    points = [(short(eye.x), short(eye.y), 1 + eye.visible) if eye else (0, 0, 0) for eye in eyes]
    return {
        "category_id": 1,
        "keypoints": points[0] + points[1],
        "num_keypoints": bool(face.right_eye) + bool(face.left_eye),
        "bbox": [short(value) for value in (box.left, box.top, box.width, box.height)],
        "area": short(box.width * box.height),
        "segmentation": [],
        "iscrowd": int(face.ignored),
        **({} if face.confidence is None else {"score": face.confidence}),
        "attributes": details,
    }


def _write(export: ExportContext) -> Iterator[OutputFile]:
    images: list[Details] = []
    annotations: list[Details] = []
    for item, (width, height) in export.each_with_size():
        image = {"id": len(images) + 1, "file_name": item.name, "width": width, "height": height}
        images.append(image | {"attributes": image_details(item.marks)})
        for face in item.faces:
            ids = {"id": len(annotations) + 1, "image_id": len(images)}
            annotations.append(ids | _annotation(export, face, width, height))
    members = {
        "info": json_text({"description": f"{export.layer.name}, exported by Eyeline"}),
        "licenses": "[]",
        "categories": json_text([_CATEGORY]),
        "images": json_lines(images),
        "annotations": json_lines(annotations),
    }
    yield OutputFile(export.out.name, json_object(members))


_recognises = text_like(("{", "["), _KEYS)
FORMAT = Format("coco", "COCO keypoints", [".json"], _recognises, _read, _write, Holds.STILLS)

"""COCO keypoints. Eyes are found by name; visibility is 0 absent, 1 hidden, 2 visible."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from eyeline.core.face import SIDES, Eye, Face
from eyeline.core.formats.base import Format, FormatError, Holds, Output
from eyeline.core.formats.details import Box, Details, face_from, image_details
from eyeline.core.formats.export_context import Export, json_lines, json_object, json_text, short
from eyeline.core.formats.files import number, read_json
from eyeline.core.formats.import_context import Entry, Reading
from eyeline.core.formats.shapes import EYE_LABELS, FACE, is_face, side_of

_CATEGORY = {"id": 1, "name": FACE, "supercategory": "person", "keypoints": EYE_LABELS, "skeleton": [[1, 2]]}


class _Category(NamedTuple):
    eyes: list[int | None]  # the index of the right eye's keypoint, and the left's
    is_face: bool


def _recognises(_: Path, head: str) -> bool:
    keys = r'"(?:file_name|image_id|category_id|supercategory)"\s*:|"(?:licenses|categories)"\s*:\s*\['
    return head.startswith(("{", "[")) and bool(re.search(keys, head))


def _read(reading: Reading) -> None:
    document = read_json(reading.file)
    if isinstance(document, list):
        reason = (
            'it is a COCO results list, which names no images. Put it as "annotations" in the set\'s file.'
        )
        raise FormatError(reading.file, reason)
    categories = {}
    for category in document["categories"]:
        names = [str(name) for name in category.get("keypoints") or ()]
        reading.labels.update(names, [str(category["name"])])
        sides = [side_of(name) for name in names]
        eyes = [sides.index(side) if side in sides else None for side in SIDES]
        categories[str(category["id"])] = _Category(eyes, is_face(str(category["name"])))
    entries: dict[str, Entry | None] = {}
    for index, image in enumerate(document["images"]):
        with reading.at(f"images[{index}]"):
            key = str(image["id"])
            is_repeat, entries[key] = key in entries, None
            if is_repeat:
                raise ValueError(f"two images have the id {key}, so the faces of both are left out")
            entry = entries[key] = reading.entry(image["file_name"])
            reading.check_size(entry, image.get("width"), image.get("height"))
            entry.take_marks(image.get("attributes") or {})
    for index, annotation in enumerate(document["annotations"]):
        with reading.at(f"annotations[{index}]"):
            if (key := str(annotation["image_id"])) not in entries:
                raise ValueError(f"no image has the id {key}")
            if (kind := str(annotation["category_id"])) not in categories:
                raise ValueError(f"no category has the id {kind}")
            if owner := entries[key]:
                reading.at(f"annotations[{index}]", owner)
                owner.faces += _faces(annotation, categories[kind])


def _faces(annotation: dict[str, Any], category: _Category) -> list[Face]:
    """None for other objects, and for a person whose eyes were not marked."""
    points = annotation.get("keypoints")
    right, left = (_eye(points, at) if points and at is not None else None for at in category.eyes)
    box = None
    if category.is_face and annotation.get("bbox"):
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


def _annotation(export: Export, face: Face, width: int, height: int) -> Details:
    box, details = export.clipped(face, 0, width, height)
    points = [
        (short(eye.x), short(eye.y), 1 + eye.visible) if eye else (0, 0, 0)
        for eye in (face.right_eye, face.left_eye)
    ]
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


def _write(export: Export) -> Iterator[Output]:
    images: list[Details] = []
    annotations: list[Details] = []
    for item, width, height in export.each_with_size():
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
    yield Output(export.out.name, json_object(members))


FORMAT = Format(
    name="coco",
    title="COCO keypoints",
    suffixes=(".json",),
    holds=Holds.STILLS,
    recognises=_recognises,
    read=_read,
    write=_write,
)

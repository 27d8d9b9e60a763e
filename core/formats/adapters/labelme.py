"""labelme and X-AnyLabeling: a JSON file an image, with a face's shapes tied by `group_id`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eyeline.core.face import Eye
from eyeline.core.formats.base import Format, Holds, Output
from eyeline.core.formats.details import ESTIMATED, Box, Details, image_details
from eyeline.core.formats.export_context import Export, Item, short
from eyeline.core.formats.files import number, read_json
from eyeline.core.formats.import_context import Entry, Reading
from eyeline.core.formats.shapes import Shape, add_faces, shapes_of

_ORIGIN = 0.5
_OURS = "eyeline"  # labelme keeps keys that it does not know


def _recognises(_: Path, head: str) -> bool:
    return head.startswith("{") and bool(re.search(r'"shapes"\s*:\s*\[|"image(?:Path|Data)"\s*:', head))


def _read(reading: Reading) -> None:
    document = read_json(reading.file)
    with reading.at():
        reading.labels.update(str(shape.get("label")) for shape in document["shapes"])
        entry = _entry(reading, str(document.get("imagePath") or ""))
        reading.check_size(entry, document.get("imageWidth"), document.get("imageHeight"))
        entry.take_marks((document.get("flags") or {}) | (document.get(_OURS) or {}))
        shapes: list[Shape] = []
        for index, shape in enumerate(document["shapes"]):
            with reading.at(place := f"shapes[{index}]", entry):
                shapes += _shapes(place, shape)
        add_faces(reading, entry, shapes)


def _entry(reading: Reading, path: str) -> Entry:
    """`imagePath` goes stale when files are renamed, so an image of the same name beside the file wins."""
    if len(reading.names.with_stem(reading.file.stem, reading.file.parent.as_posix())) != 1:
        try:
            return reading.entry(
                path if "/" in path.replace("\\", "/") else f"{reading.file.parent}/{path}", beside=True
            )
        except ValueError:
            if not reading.names.with_stem(reading.file.stem):
                raise
    return reading.namesake()


def _shapes(place: str, shape: dict[str, Any]) -> list[Shape]:
    kind, flags = shape.get("shape_type"), shape.get("flags") or {}
    if kind not in ("point", "circle", "rectangle"):
        return []
    xs, ys = ([number(point[axis], "a coordinate") - _ORIGIN for point in shape["points"]] for axis in (0, 1))
    geometry: Eye | Box = Eye(xs[0], ys[0], not (flags.get("hidden") or flags.get("occluded")))
    if kind == "rectangle":
        geometry = Box(min(xs), min(ys), max(xs), max(ys))
    details = {"note": shape["description"]} if shape.get("description") else {}
    if shape.get("score") is not None:
        details |= {"confidence": shape["score"], "eyes_source": f"{ESTIMATED}:x-anylabeling"}
    return [
        Shape(place, str(shape["label"]), geometry, shape.get("group_id"), details | shape.get(_OURS, {}))
    ]


def _written_shapes(export: Export, item: Item) -> Iterator[Details]:
    for group, face in enumerate(item.faces, 1):
        details = export.details(face)
        for label, shape in shapes_of(face, _ORIGIN):
            is_box = isinstance(shape, Box)
            yield {
                "label": label,
                "points": [[short(shape[at]), short(shape[at + 1])] for at in (0, 2)[: 1 + is_box]],
                "group_id": group,
                "description": details.pop("note", ""),
                "shape_type": "rectangle" if is_box else "point",
                "flags": {"hidden": True} if isinstance(shape, Eye) and not shape.visible else {},
                "mask": None,
                _OURS: details,
            }


def _write(export: Export) -> Iterator[Output]:
    for item, width, height in export.each_with_size():
        name, marks = f"{export.stem(item)}.json", image_details(item.marks)
        document = {
            "version": "5.5.0",
            "flags": {"done": marks.pop("done", False)},
            "shapes": list(_written_shapes(export, item)),
            "imagePath": export.path_from((export.out / name).parent, item),
            "imageData": None,
            "imageHeight": height,
            "imageWidth": width,
            _OURS: marks,
        }
        yield Output(name, json.dumps(document, ensure_ascii=False, indent=2) + "\n", item.image.path)


FORMAT = Format(
    name="labelme",
    title="labelme JSON files",
    suffixes=(".json",),
    per_image=True,
    holds=Holds.STILLS,
    recognises=_recognises,
    read=_read,
    write=_write,
)

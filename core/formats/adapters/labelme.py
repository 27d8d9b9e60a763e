"""labelme and X-AnyLabeling: a JSON file an image, with a face's shapes tied by `group_id`."""

import json
from collections.abc import Iterator
from math import dist
from typing import Any

from eyeline.core.face import Eye
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import number, read_json
from eyeline.core.formats.base import Format, Holds, text_like
from eyeline.core.formats.details import ESTIMATED, OURS, Box, Details
from eyeline.core.formats.export_context import ExportContext, ExportedImage, short
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.shape_details import take_hidden
from eyeline.core.formats.shapes import (
    Shape,
    add_shapes,
    is_face,
    is_whole_face,
    outlined,
    pass_over,
    shapes_of,
)
from eyeline.core.geometry.plane import Point, midpoint, slope
from eyeline.core.points import Landmark

_ORIGIN = 0.5
_DESCRIPTION = "eyeline_layer"  # labelme keeps keys that it does not know
_TURNED_BOXES = ("oriented_rectangle", "rotation")  # as labelme and X-AnyLabeling call them


def _read(context: ImportContext) -> None:
    document = read_json(context.file)
    context.describe(document.get(_DESCRIPTION))
    with context.at():
        context.labels.update(str(shape.get("label")) for shape in document["shapes"])
        entry = _entry(context, str(document.get("imagePath") or ""))
        context.check_size(entry, document.get("imageWidth"), document.get("imageHeight"))
        entry.take_marks((document.get("flags") or {}) | (document.get(OURS) or {}))
        shapes: list[Shape] = []
        for index, shape in enumerate(document["shapes"]):
            with context.at(place := f"shapes[{index}]", entry):
                shapes += _shapes(context, place, shape)
        add_shapes(context, entry, shapes)


def _entry(context: ImportContext, path: str) -> ImportedImage:
    """`imagePath` goes stale when files are renamed, so an image of the same name beside the file wins."""
    if len(context.names.with_stem(context.file.stem, context.file.parent.as_posix())) != 1:
        has_folder = "/" in path or "\\" in path
        try:
            return context.entry(path if has_folder else f"{context.file.parent}/{path}", beside=True)
        except ValueError:
            if not context.names.with_stem(context.file.stem):
                raise
    return context.namesake()


def _geometry(kind: str, label: str, points: list[Point]) -> Eye | Box | None:
    if kind == "circle" and is_face(label):
        across = 2 * dist(*points)
        return Box.around(*points[0], across, across)
    if kind in ("point", "circle") or (kind == "points" and len(points) == 1):
        return Eye(*points[0])
    if kind in _TURNED_BOXES:
        return Box.around(*midpoint(points[0], points[2]), dist(*points[:2]), dist(*points[1:3]))
    if kind == "rectangle":
        xs, ys = zip(*points, strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))
    return outlined(label, points) if kind in ("polygon", "line", "linestrip", "points") else None


def _shapes(context: ImportContext, place: str, shape: dict[str, Any]) -> list[Shape]:
    kind, label = shape.get("shape_type") or "polygon", str(shape["label"])
    points = [
        (number(p[0], "a coordinate") - _ORIGIN, number(p[1], "a coordinate") - _ORIGIN)
        for p in shape["points"]
    ]
    details = (shape.get("flags") or {}) | (shape.get("attributes") or {})
    if shape.get("difficult"):
        details["difficult"] = True
    are_corners = is_face(label) and len(points) <= 4
    is_list = kind == "points" and not are_corners and is_whole_face(context, label, len(points))
    if not (geometry := Eye(*points[0]) if is_list else _geometry(kind, label, points)):
        pass_over(context, kind, label)
        return []
    if isinstance(geometry, Landmark):
        if shape.get("score") is not None:
            details["score"] = shape["score"]
        geometry = geometry._replace(visible=not take_hidden(details, not is_list))
    if shape.get("description"):
        details["note"] = shape["description"]
    if shape.get("score") is not None:
        details |= {"confidence": shape["score"], "eyes_source": f"{ESTIMATED}:x-anylabeling"}
    details |= shape.get(OURS, {})
    if is_list and isinstance(geometry, Landmark):
        group = place if shape.get("group_id") is None else shape["group_id"]
        return [
            Shape(place, f"p{at}", Eye(*xy, geometry.visible), group, details) for at, xy in enumerate(points)
        ]
    turn = slope(*points[:2]) if kind in _TURNED_BOXES else 0
    return [Shape(place, label, geometry, shape.get("group_id"), details, turn)]


def _written_shapes(export: ExportContext, item: ExportedImage) -> Iterator[Details]:
    for group, face in enumerate(item.faces, 1):
        details = export.details(face)
        for label, shape in shapes_of(export, face, _ORIGIN):
            is_box = isinstance(shape, Box)
            yield {
                "label": label,
                "points": [[short(shape[at]), short(shape[at + 1])] for at in ((0, 2) if is_box else (0,))],
                "group_id": group,
                "description": details.pop("note", ""),
                "shape_type": "rectangle" if is_box else "point",
                "flags": {"hidden": True} if isinstance(shape, Landmark) and not shape.visible else {},
                "mask": None,
                OURS: details,
            }
            details = details if export.has_only_eyes else {}


def _write(export: ExportContext) -> Iterator[OutputFile]:
    for item, (width, height) in export.each_with_size():
        name, marks = f"{export.stem(item)}.json", item.details()
        document = {
            "version": "5.5.0",
            "flags": {"done": marks.pop("done", False)},
            "shapes": list(_written_shapes(export, item)),
            "imagePath": export.path_from((export.out / name).parent, item),
            "imageData": None,
            "imageHeight": height,
            "imageWidth": width,
            OURS: marks,
        }
        if export.description:
            document[_DESCRIPTION] = export.description
        yield item.file(name, json.dumps(document, ensure_ascii=False, indent=2) + "\n")


_recognises = text_like("{", r'"shapes"\s*:\s*\[|"image(?:Path|Data)"\s*:')
FORMAT = Format(
    "labelme", "labelme JSON files", [".json"], _recognises, _read, _write, Holds.STILLS, per_image=True
)

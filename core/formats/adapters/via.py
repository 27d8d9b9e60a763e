"""VGG Image Annotator 2, as JSON or CSV: whole pixels, with a region attribute that names the eye."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from eyeline.core.face import Eye
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import FormatError, number, read_head, read_json
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.checking.listed_twice import ListedTwice
from eyeline.core.formats.details import OURS, Box, Details
from eyeline.core.formats.export_context import ExportContext, ExportedImage, json_object, json_text
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.points.point_names import side_of, side_of_part
from eyeline.core.formats.shape_details import POINT_MARKS, mark_named, take_hidden
from eyeline.core.formats.shapes import (
    Shape,
    add_shapes,
    is_face,
    outlined,
    pass_over,
    shapes_of,
)
from eyeline.core.formats.tables.sheets import as_text, from_text, read_sheet, sheet_bytes
from eyeline.core.points import Landmark

_ORIGIN = 0.5
_COLUMNS = (
    *("filename", "file_size", "file_attributes", "region_count", "region_id"),
    *("region_shape_attributes", "region_attributes"),
)
_JSON_KEYS = ("_via_settings", "_via_img_metadata", '"file_attributes"', '"shape_attributes"')
_GROUP_KEYS = ("face_id", "face", "group", "group_id")
_RESERVED = ("name", *_GROUP_KEYS)

Region = tuple[int | str, Any, Any]  # its place, shape and attributes


def _recognises(_: Path, head: str) -> bool:
    if head.startswith("{"):
        return any(key in head for key in _JSON_KEYS)
    return "regionshapeattributes" in _column(head[:4000])


def _column(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))


def _read(context: ImportContext) -> None:
    read = _read_json if read_head(context.file).startswith("{") else _read_csv
    read(context)


def _read_json(context: ImportContext) -> None:
    document = read_json(context.file)
    images = document.get("_via_img_metadata", document)
    sizes = ((str(e.get("filename")), str(e.get("size"))) for e in images.values() if isinstance(e, dict))
    twice = ListedTwice(context, sizes)
    for key, image in images.items():
        with context.at(f'"{key}"'):
            listed = image["regions"].values() if isinstance(image["regions"], dict) else image["regions"]
            regions: list[Region] = [
                (f'"{key}".regions[{index}]', each["shape_attributes"], each.get("region_attributes") or {})
                for index, each in enumerate(listed)
            ]
            context.labels.update(_label(attributes)[1] for _, _, attributes in regions)
            twice.check(image["filename"])
            entry = context.entry(image["filename"])
            _take_marks(context, entry, image.get("file_attributes") or {})
            _add_regions(context, entry, regions)


def _read_csv(context: ImportContext) -> None:
    wanted = [_column(_COLUMNS[at]) for at in (0, 2, 5, 6)]
    sheet = read_sheet(context.file, lambda name: _column(name) in wanted)
    header = [_column(name) for name in sheet.header.cells]
    if not set(header) >= set(wanted):
        raise FormatError(context.file, f"it lacks some of VIA's columns: {', '.join(_COLUMNS)}.")
    places = [header.index(name) for name in wanted]
    regions: dict[ImportedImage, list[Region]] = defaultdict(list)
    rows, size = list(sheet.rows), header.index("filesize") if "filesize" in header else len(header)
    sizes = ((row[places[0]], row[size].strip()) for _, row in rows if max(places[0], size) < len(row))
    twice = ListedTwice(context, sizes)
    for line, cells in rows:
        with context.at(line):
            try:
                marks, shape, attributes = (json.loads(cells[at].strip() or "{}") for at in places[1:])
            except (ValueError, IndexError, RecursionError):
                raise ValueError("its attributes are cut off or not valid JSON") from None
            context.labels.add(_label(attributes)[1])
            twice.check(cells[places[0]])
            entry = context.entry(from_text(cells[places[0]]))
            _take_marks(context, entry, marks)
            regions[entry].append((line, shape, attributes))
    for entry, listed in regions.items():
        _add_regions(context, entry, listed)


def _take_marks(context: ImportContext, entry: ImportedImage, attributes: Details) -> None:
    if OURS in attributes:
        context.describe(json.loads(attributes.pop(OURS)))
    entry.take_marks({key: ", ".join(_chosen(value)) for key, value in attributes.items()})


def _chosen(value: Any) -> list[str]:
    """An attribute may be a text, a choice or check boxes."""
    return [name for name in value if value[name]] if isinstance(value, dict) else [str(value)]


def _label(attributes: Details) -> tuple[str, str]:
    """The attribute that names the region, which users call as they like, and that name."""
    if attributes.keys() >= {"name", "face_id"} and isinstance(attributes["name"], str):
        return "name", attributes["name"]
    skipped = ("note", "person", *(key for key in attributes if mark_named(key) in POINT_MARKS))
    texts = [
        (key, text) for key, value in attributes.items() if key not in skipped for text in _chosen(value)
    ]
    others = (each for each in texts if each[0] not in _GROUP_KEYS)
    return next(
        (each for each in texts if side_of(each[1]) or side_of_part(each[1]) or is_face(each[1])),
        next(others, ("", "")),
    )


def _geometry(shape: Details, label: str) -> Eye | Box | None:
    kind = shape.get("name")
    if kind == "rect":
        x, y, width, height = (number(shape[key], key) for key in ("x", "y", "width", "height"))
        return Box(x, y, x + width, y + height).shifted(-_ORIGIN)
    if kind in ("point", "circle", "ellipse"):
        x, y = number(shape["cx"], "cx") - _ORIGIN, number(shape["cy"], "cy") - _ORIGIN
        if kind == "point" or not is_face(label):
            return Eye(x, y)
        across, down = (2 * number(shape.get(key, shape.get("r")), key) for key in ("rx", "ry"))
        return Box.around(x, y, across, max(across, down))
    if kind in ("polygon", "polyline"):
        xs, ys = ([number(value, axis) - _ORIGIN for value in shape[f"all_points_{axis}"]] for axis in "xy")
        return outlined(label, list(zip(xs, ys, strict=True)))
    return None


def _add_regions(context: ImportContext, entry: ImportedImage, regions: list[Region]) -> None:
    shapes = []
    for place, shape, attributes in regions:
        with context.at(place, entry):
            own_key, label = _label(attributes)
            used = (own_key, *_GROUP_KEYS)
            details = {key: ", ".join(_chosen(value)) for key, value in attributes.items() if key not in used}
            if not (geometry := _geometry(shape, label)):
                if shape:
                    pass_over(context, shape.get("name"), label)
                continue
            if isinstance(geometry, Landmark):
                geometry = geometry._replace(visible=not take_hidden(details))
            groups = [attributes[key] for key in _GROUP_KEYS if attributes.get(key) not in (None, "", label)]
            shapes.append(Shape(place, label, geometry, str(groups[0]) if groups else None, details))
    add_shapes(context, entry, shapes)


def _texts(details: Details) -> Details:
    return {key: value if isinstance(value, str) else json_text(value) for key, value in details.items()}


def _regions(export: ExportContext, item: ExportedImage) -> Iterator[Details]:
    for group, face in enumerate(item.faces, 1):
        reserved = (*_RESERVED, *(name for name in face.attributes if mark_named(name) in POINT_MARKS))
        shapes, details = list(shapes_of(export, face, _ORIGIN)), _texts(export.details(face, reserved))
        values = iter(export.whole(*(v for _, s in shapes for v in (s if isinstance(s, Box) else s[:2]))))
        for label, shape in shapes:
            x, y, attributes = next(values), next(values), {"name": label, "face_id": str(group)} | details
            form: Details = {"name": "point", "cx": x, "cy": y}
            if isinstance(shape, Box):
                form = {"name": "rect", "x": x, "y": y, "width": next(values) - x, "height": next(values) - y}
            elif not shape.visible:
                attributes["hidden"] = "true"
            yield {"shape_attributes": form, "region_attributes": attributes}
            details = {}


def _images(export: ExportContext) -> Iterator[Details]:
    description = {OURS: export.description} if export.description else {}
    for item in export.each():
        size = -1
        with suppress(OSError):
            size = item.picture_bytes or (export.project.root / item.image.path).stat().st_size
        regions, marks = list(_regions(export, item)), _texts(item.details() | description)
        description = {}
        yield {"filename": item.name, "size": size, "regions": regions, "file_attributes": marks}


def _rows(image: Details) -> Iterator[list[object]]:
    name, size, regions, marks = image.values()
    listed: list[Details] = regions or [{}]
    for index, region in enumerate(listed):
        attributes = (json_text(region.get(key, {})) for key in ("shape_attributes", "region_attributes"))
        yield [as_text(name), size, json_text(marks), len(regions), index, *attributes]


def _write(export: ExportContext) -> Iterator[OutputFile]:
    images = _images(export)
    if export.out.suffix.lower() == ".csv":
        text = sheet_bytes(_COLUMNS, (row for image in images for row in _rows(image)))
    else:
        text = json_object({f"{image['filename']}{image['size']}": json_text(image) for image in images})
    yield OutputFile(export.out.name, text)


FORMAT = Format("via", "VIA 2 JSON or CSV", [".json", ".csv"], _recognises, _read, _write, Holds.STILLS)

"""VGG Image Annotator 2, as JSON or CSV: whole pixels, with a region attribute that names the eye."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from eyeline.core.face import Eye
from eyeline.core.formats.base import Format, FormatError, Holds, Output
from eyeline.core.formats.details import Box, Details, flag, image_details
from eyeline.core.formats.export_context import Export, Item, json_object, json_text
from eyeline.core.formats.files import number, read_head, read_json
from eyeline.core.formats.import_context import Entry, Reading
from eyeline.core.formats.shapes import Shape, add_faces, is_face, shapes_of, side_of
from eyeline.core.formats.sheets import as_text, from_text, read_sheet, sheet_text

_ORIGIN = 0.5
_COLUMNS = (
    *("filename", "file_size", "file_attributes", "region_count", "region_id"),
    *("region_shape_attributes", "region_attributes"),
)
_GROUP_KEYS = ("face_id", "face", "group", "group_id")

Region = tuple[int | str, Any, Any]  # its place, shape and attributes


def _recognises(_: Path, head: str) -> bool:
    if head.startswith("{"):
        return (
            "_via_settings" in head
            or "_via_img_metadata" in head
            or '"file_attributes"' in head
            or '"shape_attributes"' in head
        )
    return "regionshapeattributes" in _column(head[:4000])


def _column(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))


def _read(reading: Reading) -> None:
    if read_head(reading.file).startswith("{"):
        _read_json(reading)
    else:
        _read_csv(reading)


def _read_json(reading: Reading) -> None:
    document = read_json(reading.file)
    for key, image in document.get("_via_img_metadata", document).items():
        with reading.at(f'"{key}"'):
            listed = image["regions"].values() if isinstance(image["regions"], dict) else image["regions"]
            regions: list[Region] = [
                (
                    f'"{key}".regions[{index}]',
                    region["shape_attributes"],
                    region.get("region_attributes") or {},
                )
                for index, region in enumerate(listed)
            ]
            reading.labels.update(_label(attributes) for _, _, attributes in regions)
            entry = reading.entry(image["filename"])
            entry.take_marks(image.get("file_attributes") or {})
            _add_regions(reading, entry, regions)


def _read_csv(reading: Reading) -> None:
    wanted = [_column(_COLUMNS[at]) for at in (0, 2, 5, 6)]
    sheet = read_sheet(reading.file, lambda name: _column(name) in wanted)
    header = [_column(name) for name in sheet.header.cells]
    if not set(header) >= set(wanted):
        raise FormatError(reading.file, f"it lacks some of VIA's columns: {', '.join(_COLUMNS)}.")
    places = [header.index(name) for name in wanted]
    entries: dict[int, Entry] = {}
    regions: dict[int, list[Region]] = defaultdict(list)
    for line, cells in sheet.rows:
        with reading.at(line):
            try:
                marks, shape, attributes = (json.loads(cells[at].strip() or "{}") for at in places[1:])
            except (ValueError, IndexError, RecursionError):
                raise ValueError("its attributes are cut off or not valid JSON") from None
            reading.labels.add(_label(attributes))
            entry = reading.entry(from_text(cells[places[0]]))
            entry.take_marks(marks)
            entries[id(entry)] = entry
            regions[id(entry)].append((line, shape, attributes))
    for key, entry in entries.items():
        _add_regions(reading, entry, regions[key])


def _label(attributes: Details) -> str:
    """Users name the attribute as they like, and it may be a text, a choice or check boxes."""
    texts = []
    for key, value in attributes.items():
        if key not in ("note", "person"):
            texts += [name for name in value if value[name]] if isinstance(value, dict) else [str(value)]
    return next((text for text in texts if side_of(text) or is_face(text)), texts[0] if texts else "")


def _add_regions(reading: Reading, entry: Entry, regions: list[Region]) -> None:
    shapes = []
    for place, shape, attributes in regions:
        with reading.at(place, entry):
            geometry: Eye | Box
            if shape.get("name") == "rect":
                x, y, width, height = (number(shape[key], key) for key in ("x", "y", "width", "height"))
                geometry = Box(x, y, x + width, y + height).shifted(-_ORIGIN)
            elif shape.get("name") in ("point", "circle", "ellipse"):
                x, y = number(shape["cx"], "cx") - _ORIGIN, number(shape["cy"], "cy") - _ORIGIN
                geometry = Eye(x, y, not flag(attributes.get("hidden"), "hidden"))
            else:
                continue
            label = _label(attributes)
            groups = (
                str(attributes[key]) for key in _GROUP_KEYS if attributes.get(key) not in (None, "", label)
            )
            shapes.append(Shape(place, label, geometry, next(groups, None), attributes))
    add_faces(reading, entry, shapes)


def _texts(details: Details) -> Details:
    return {key: value if isinstance(value, str) else json_text(value) for key, value in details.items()}


def _regions(export: Export, item: Item) -> Iterator[Details]:
    for group, face in enumerate(item.faces, 1):
        shapes, details = list(shapes_of(face, _ORIGIN)), _texts(export.details(face))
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


def _images(export: Export) -> Iterator[Details]:
    for item in export.each():
        size = -1
        with suppress(OSError):
            size = item.picture_bytes or (export.project.root / item.image.path).stat().st_size
        yield {
            "filename": item.name,
            "size": size,
            "regions": list(_regions(export, item)),
            "file_attributes": _texts(image_details(item.marks)),
        }


def _rows(image: Details) -> Iterator[list[object]]:
    start = (
        as_text(image["filename"]),
        image["size"],
        json_text(image["file_attributes"]),
        len(image["regions"]),
    )
    regions: list[Details] = image["regions"] or [{}]
    for index, region in enumerate(regions):
        yield [
            *start,
            index,
            *(json_text(region.get(key, {})) for key in ("shape_attributes", "region_attributes")),
        ]


def _write(export: Export) -> Iterator[Output]:
    if export.out.suffix.lower() == ".csv":
        text = sheet_text(_COLUMNS, (row for image in _images(export) for row in _rows(image)))
    else:
        text = json_object(
            {f"{image['filename']}{image['size']}": json_text(image) for image in _images(export)}
        )
    yield Output(export.out.name, text)


FORMAT = Format(
    name="via",
    title="VIA 2 JSON or CSV",
    suffixes=(".json", ".csv"),
    holds=Holds.STILLS,
    recognises=_recognises,
    read=_read,
    write=_write,
)

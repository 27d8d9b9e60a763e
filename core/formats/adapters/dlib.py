"""dlib's imglab XML: whole pixels on the image as it is stored, before any EXIF rotation."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element

import numpy as np

from eyeline.core.attributes import Values
from eyeline.core.face import Eye, Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.files.folder import EXPORT_MARKER
from eyeline.core.formats.annotation_files import LINE_ATTRIBUTE, line_of, number, read_xml
from eyeline.core.formats.base import Format, Holds, text_like
from eyeline.core.formats.details import OURS, Box, Details, escaped, image_details
from eyeline.core.formats.export_context import ExportContext, encoded, json_text
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.points.landmarks import Layout, is_sentinel, layout_of, thinned
from eyeline.core.formats.points.point_names import places_by_number
from eyeline.core.geometry.plane import Floats, Point
from eyeline.core.scheme import EYES

# For each EXIF orientation: whether the upright image is mirrored in x, and in y, and then transposed.
_UNDO = {1: "", 2: "x", 3: "xy", 4: "y", 5: "t", 6: "xt", 7: "xyt", 8: "yt"}
_DLIB_OPENS = (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".webp")
_BOX_KEYS = ("left", "top", "width", "height")
_OWN_KEYS = {*_BOX_KEYS, "file", "copy_of", "ignore", "detection_score", LINE_ATTRIBUTE}

Move = Callable[[float, float], Point]


def _moves(orientation: int, width: int, height: int) -> tuple[Move, Move]:
    """From the upright image of this size to the stored one, and back."""
    steps = _UNDO[orientation]

    def mirrored(x: float, y: float) -> Point:
        return width - 1 - x if "x" in steps else x, height - 1 - y if "y" in steps else y

    if "t" in steps:
        return lambda x, y: mirrored(x, y)[::-1], lambda x, y: mirrored(y, x)
    return mirrored, mirrored


def _read(context: ImportContext) -> None:
    root = read_xml(context.file)
    context.describe(json.loads(root.get(OURS, "{}")))
    parts = dict.fromkeys(part.get("name", "") for part in root.iter("part"))
    names = [] if all(map(str.isdecimal, parts)) else list(parts)
    is_stated = context.landmarks.given or context.landmarks.described
    if not (names or is_stated) and _has_gaps(root, list(parts)):
        names = sorted(parts, key=int)
    named = context.landmarks.named(names, _sample(root, names), is_ordered=False) if names else None
    if named and all(map(str.isdecimal, names)) and not named.scheme.right_eye:
        raise ValueError("its parts have gaps in their numbers. Give their scheme with --points")
    for image in root.iter("image"):
        with context.at(line_of(image)):
            entry = context.entry(image.get("copy_of") or image.attrib["file"], beside=True)
            orientation = context.project.orientation_of(entry.image)
            declared = image.get("width"), image.get("height")
            context.check_size(entry, *(declared[::-1] if orientation > 4 else declared))
            _, upright = _moves(orientation, *(context.size_of(entry.image) if orientation > 1 else (0, 0)))
            entry.take_marks(_details(image))
            for box in image.findall("box"):
                with context.at(line_of(box), entry):
                    entry.faces.append(_face(context, box, upright, names, named))


def _has_gaps(root: Element, numbers: list[str]) -> bool:
    """Whether some face has only a part of a longer list, so that its own count tells nothing."""
    lists = ([part.get("name", "") for part in box.findall("part")] for box in root.iter("box"))
    is_long = any(int(each) > 1 for each in numbers)
    return is_long and any(names and (len(names) <= 2 or not places_by_number(names)) for names in lists)


def _sample(root: Element, names: list[str]) -> Floats:
    boxes = thinned([box for box in root.iter("box") if box.find("part") is not None])
    sample = np.full((len(boxes), len(names), 2), np.nan)
    for face, box in zip(sample, boxes, strict=True):
        for part in box.findall("part"):
            with suppress(ValueError):  # reading the face reports it
                face[names.index(part.get("name", ""))] = (
                    number(part.get("x"), "x"),
                    number(part.get("y"), "y"),
                )
    return sample


def _details(element: Element) -> Details:
    """Users' attributes travel as JSON, since their names may be no names in XML."""
    details = {key: value for key, value in element.attrib.items() if key not in _OWN_KEYS}
    if (label := element.findtext("label")) is not None:
        details["label"] = label
    if OURS in details:
        details.update(json.loads(details.pop(OURS)))
    return details


def _face(
    context: ImportContext, element: Element, upright: Move, names: list[str], named: Layout | None
) -> Face:
    left, top, width, height = (number(element.attrib[key], key) for key in _BOX_KEYS)
    centre = upright(left + (width - 1) / 2, top + (height - 1) / 2)
    parts: dict[str, Eye | None] = {}
    for part in element.findall("part"):
        x, y = number(part.attrib["x"], "x"), number(part.attrib["y"], "y")
        is_absent = is_sentinel(x, y) and "eyes_source" not in element.attrib  # our exports have no sentinels
        parts[part.attrib["name"]] = None if is_absent else Eye(*upright(x, y), part.get("hidden") != "1")
    details = {"ignored": element.get("ignore"), "confidence": element.get("detection_score")} | _details(
        element
    )
    box = Box.around(*centre, width, height)
    if named:
        return named.face([parts.get(name) for name in names], box, details)
    by_number = {int(name): point for name, point in parts.items()}
    scheme = context.landmarks.given or context.landmarks.described or EYES
    if max(by_number, default=0) < (count := len(scheme)):
        return layout_of(scheme).face([by_number.get(at) for at in range(count)], box, details)
    if not places_by_number(list(parts)):
        raise ValueError(
            f"its {len(parts)} parts have gaps in their numbers. Give their scheme with --points"
        )
    points = [by_number[at] for at in sorted(by_number)]
    xy = [point.point if point else (np.nan, np.nan) for point in points]
    return context.landmarks.unnamed(xy, ["dlib5"]).face(points, box, details)


def _as_json(values: Values) -> Details:
    return {OURS: json_text(escaped(values))} if values else {}


def _attributes(export: ExportContext, details: Details) -> str:
    return "".join(f' {key}="{export.xml_text(value)}"' for key, value in details.items())


def _written_face(export: ExportContext, face: Face, stored: Move) -> Iterator[str]:
    (x, y), side = stored(face.x, face.y), max(1, round(face.size))
    eyes = [(index, eye) for index, eye in enumerate(export.landmarks(face)) if eye]
    points = export.whole(*(value for _, eye in eyes for value in stored(eye.x, eye.y)))
    details = export.details(replace(face, attributes={}) if face.attributes else face) | _as_json(
        face.attributes
    )
    digits = 2 if len(export.layer.scheme) <= 100 else 3  # dlib sorts parts by name
    if details.pop("ignored", False):
        details["ignore"] = 1
    if face.own_box:
        details |= {"x": face.x, "y": face.y, "size": face.size}
    top, left = (round(value - (side - 1) / 2) for value in (y, x))
    box = {"top": top, "left": left, "width": side, "height": side}
    yield f"    <box{_attributes(export, box | details)}>\n"
    for (index, eye), part_x, part_y in zip(eyes, points[::2], points[1::2], strict=True):
        hidden = "" if eye.visible else ' hidden="1"'
        yield f'      <part name="{index:0{digits}}" x="{part_x}" y="{part_y}"{hidden}/>\n'
    yield "    </box>\n"


def _write(export: ExportContext) -> Iterator[OutputFile]:
    about = _attributes(export, {OURS: json_text(export.description)} if export.description else {})
    comment = "Part 00 is the subject's right eye and 01 the left."
    if not export.has_only_eyes:
        comment = f"The parts are the points of {export.xml_text(export.layer.scheme.name)}, in order."
    parts = [
        f'<?xml version="1.0" encoding="utf-8"?>\n<dataset{about}>\n'
        f"<name>{export.xml_text(export.layer.name)}</name>\n<comment>{comment}</comment>\n<images>\n"
    ]
    folder = export.out.parent
    copies, copied = re.sub(r'[&<>"]', "_", f"{export.out.stem}_images"), 0
    for item, (width, height) in export.each_with_size():
        file = f"{export.project.root}/{item.image.path}"
        orientation = 1 if item.picture_bytes else export.project.orientation_of(item.image)
        stored, _ = _moves(orientation, width, height)
        details: Details = {"file": (path := export.path_from(folder, item))}
        if export.xml_text(path) != path:  # dlib would look for the escaped name
            copied += 1
            details = {"file": f"{copies}/{copied}{PurePosixPath(path).suffix}", "copy_of": path}
            copy = encoded(export.project.pixels(item.image), ".jpg") if item.picture_bytes else Path(file)
            yield item.file(details["file"], copy)
        export.note("images of a type that dlib cannot open", not path.lower().endswith(_DLIB_OPENS))
        details["width"], details["height"] = (height, width) if orientation > 4 else (width, height)
        details |= image_details(item.marks) | _as_json(item.attributes)
        parts.append(f"  <image{_attributes(export, details)}>\n")
        for face in item.faces:
            parts += _written_face(export, face, stored)
        parts.append("  </image>\n")
    if copied:
        export.note(f"images with a name that dlib cannot read, copied to {copies}", copied)
        yield OutputFile(f"{copies}/{EXPORT_MARKER}", "")
    yield OutputFile(export.out.name, "".join([*parts, "</images>\n</dataset>\n"]))


_recognises = text_like("<", r"<dataset[\s>]")
FORMAT = Format("dlib", "dlib imglab XML", [".xml"], _recognises, _read, _write, Holds.STILLS)

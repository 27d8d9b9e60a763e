"""dlib's imglab XML: whole pixels on the image as it is stored, before any EXIF rotation."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element

from eyeline.core.face import SIDES, Eye, Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.files.folder import EXPORT_MARKER
from eyeline.core.formats.annotation_files import line_of, number, read_xml
from eyeline.core.formats.base import Format, Holds, text_like
from eyeline.core.formats.details import Box, Details, face_from, image_details
from eyeline.core.formats.export_context import ExportContext, encoded
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.landmarks import ibug_eyes, mean_point
from eyeline.core.formats.shapes import side_of
from eyeline.core.geometry.plane import Point
from eyeline.core.images import exif_orientation

# For each EXIF orientation: whether the upright image is mirrored in x, and in y, and then transposed.
_UNDO = {1: "", 2: "x", 3: "xy", 4: "y", 5: "t", 6: "xt", 7: "xyt", 8: "yt"}
_DLIB_OPENS = (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".webp")
_BOX_KEYS = ("left", "top", "width", "height")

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
    for image in read_xml(context.file).iter("image"):
        with context.at(line_of(image)):
            entry = context.entry(image.get("copy_of") or image.attrib["file"], beside=True)
            file = f"{context.project.root}/{entry.image.path}"
            orientation = exif_orientation(file) if entry.image.frame is None else 1
            declared = image.get("width"), image.get("height")
            context.check_size(entry, *(declared[::-1] if orientation > 4 else declared))
            _, upright = _moves(orientation, *(context.size_of(entry.image) if orientation > 1 else (0, 0)))
            entry.take_marks(image.attrib)
            for box in image.findall("box"):
                with context.at(line_of(box), entry):
                    entry.faces.append(_face(box, upright))


def _face(element: Element, upright: Move) -> Face:
    left, top, width, height = (number(element.attrib[key], key) for key in _BOX_KEYS)
    centre = upright(left + (width - 1) / 2, top + (height - 1) / 2)
    parts = {}
    for part in element.findall("part"):
        point = upright(number(part.attrib["x"], "x"), number(part.attrib["y"], "y"))
        name, is_visible = part.attrib["name"], part.get("hidden") != "1"
        parts[int(name) if name.isdecimal() else side_of(name) or name] = Eye(*point, is_visible)
    details = {"ignored": element.get("ignore"), "confidence": element.get("detection_score")}
    return face_from(*_eyes(parts), Box.around(*centre, width, height), details | element.attrib)


def _eyes(parts: dict[int | str, Eye]) -> tuple[Eye | None, Eye | None]:
    if parts.keys() & set(SIDES):
        return parts.get("right"), parts.get("left")
    if parts.keys() <= {0, 1}:
        return parts.get(0), parts.get(1)
    first = 0 if 0 in parts else 1
    points = [parts[index].point for index in range(first, first + len(parts)) if index in parts]
    if (count := len(parts)) != len(points) or count not in (5, 68):
        raise ValueError(
            f"its {count} parts are not the usual 2, 5 or 68 points, and none is named as an eye"
        )
    right, left = ibug_eyes(points) if count == 68 else (mean_point(points[2:4]), mean_point(points[:2]))
    return Eye(*right), Eye(*left)


def _attributes(export: ExportContext, details: Details) -> str:
    return "".join(f' {key}="{export.xml_text(value)}"' for key, value in details.items())


def _written_face(export: ExportContext, face: Face, stored: Move) -> Iterator[str]:
    (x, y), side = stored(face.x, face.y), max(1, round(face.size))
    eyes = [(index, eye) for index, eye in enumerate((face.right_eye, face.left_eye)) if eye]
    points = export.whole(*(value for _, eye in eyes for value in stored(eye.x, eye.y)))
    details = export.details(face)
    if details.pop("ignored", False):
        details["ignore"] = 1
    if face.own_box:
        details |= {"x": face.x, "y": face.y, "size": face.size}
    top, left = (round(value - (side - 1) / 2) for value in (y, x))
    box = {"top": top, "left": left, "width": side, "height": side}
    yield f"    <box{_attributes(export, box | details)}>\n"
    for (index, eye), part_x, part_y in zip(eyes, points[::2], points[1::2], strict=True):
        hidden = "" if eye.visible else ' hidden="1"'
        yield f'      <part name="{index:02}" x="{part_x}" y="{part_y}"{hidden}/>\n'
    yield "    </box>\n"


def _write(export: ExportContext) -> Iterator[OutputFile]:
    parts = [
        '<?xml version="1.0" encoding="utf-8"?>\n<dataset>\n'
        f"<name>{export.xml_text(export.layer.name)}</name>\n"
        "<comment>Part 00 is the subject's right eye and 01 the left.</comment>\n<images>\n"
    ]
    folder = export.out.parent
    copies, copied = re.sub(r'[&<>"]', "_", f"{export.out.stem}_images"), 0
    for item, (width, height) in export.each_with_size():
        file = f"{export.project.root}/{item.image.path}"
        orientation = 1 if item.picture_bytes else exif_orientation(file)
        stored, _ = _moves(orientation, width, height)
        details: Details = {"file": (path := export.path_from(folder, item))}
        if export.xml_text(path) != path:  # dlib would look for the escaped name
            copied += 1
            details = {"file": f"{copies}/{copied}{PurePosixPath(path).suffix}", "copy_of": path}
            copy = encoded(export.project.pixels(item.image), ".jpg") if item.picture_bytes else Path(file)
            yield item.file(details["file"], copy)
        export.note("images of a type that dlib cannot open", not path.lower().endswith(_DLIB_OPENS))
        details["width"], details["height"] = (height, width) if orientation > 4 else (width, height)
        parts.append(f"  <image{_attributes(export, details | image_details(item.marks))}>\n")
        for face in item.faces:
            parts += _written_face(export, face, stored)
        parts.append("  </image>\n")
    if copied:
        export.note(f"images with a name that dlib cannot read, copied to {copies}", copied)
        yield OutputFile(f"{copies}/{EXPORT_MARKER}", "")
    yield OutputFile(export.out.name, "".join([*parts, "</images>\n</dataset>\n"]))


_recognises = text_like("<", r"<dataset[\s>]")
FORMAT = Format("dlib", "dlib imglab XML", [".xml"], _recognises, _read, _write, Holds.STILLS)

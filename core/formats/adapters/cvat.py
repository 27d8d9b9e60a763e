"""CVAT for images 1.1: a skeleton a face. Loose points and boxes are read too."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from eyeline.core.face import Eye, Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import FormatError, line_of, number, read_xml
from eyeline.core.formats.base import Format, Holds, text_like
from eyeline.core.formats.details import ESTIMATED, FACE_DETAILS, IMAGE_DETAILS, Box, Details, image_details
from eyeline.core.formats.export_context import ExportContext, short
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.shapes import EYE_LABELS, FACE, Shape, add_faces, side_of

_ORIGIN = 0.5
_BOX_LABEL, _TAG_LABEL = "face_box", "image"
_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_SKELETON_DRAWING = (
    '<line x1="30" y1="50" x2="70" y2="50" data-type="edge" data-node-from="1" data-node-to="2"></line>'
    + "".join(
        f'<circle r="1.5" cx="{x}" cy="50" data-type="element node" data-element-id="{node}" '
        f'data-node-id="{node}" data-label-name="{label}"></circle>'
        for node, x, label in zip((1, 2), (30, 70), EYE_LABELS, strict=True)
    )
)


def _read(context: ImportContext) -> None:
    root = read_xml(context.file)
    if (track := root.find("track")) is not None:
        reason = 'it is "CVAT for video". Export it from CVAT as "CVAT for images 1.1".'
        raise FormatError(context.file, reason, line_of(track))
    for image in root.iterfind("image"):
        with context.at(line_of(image)):
            context.labels.update(filter(None, (element.get("label") for element in image.iter())))
            entry = context.entry(image.attrib["name"])
            context.check_size(entry, image.get("width"), image.get("height"))
            shapes: list[Shape] = []
            for element in image:
                with context.at(line_of(element), entry):
                    if element.tag == "tag":
                        entry.take_marks(_attributes(element))
                    else:
                        shapes += list(_shapes(element))
            add_faces(context, entry, shapes)


def _attributes(element: Element) -> Details:
    found = {child.get("name", ""): child.text for child in element.findall("attribute") if child.text}
    return {"eyes_source": f"{ESTIMATED}:cvat"} | found if element.get("source") == "auto" else found


def _shapes(element: Element) -> Iterator[Shape]:
    line, label, details = line_of(element), element.get("label", ""), _attributes(element)
    group = None if element.get("group_id", "0") == "0" else element.get("group_id")
    if element.tag == "box":
        box = Box(*(number(element.attrib[corner], corner) for corner in _CORNERS))
        yield Shape(line, label, box.shifted(-_ORIGIN), group, details)
    elif element.tag in ("points", "skeleton"):
        is_skeleton = element.tag == "skeleton"
        for point in element.findall("points") if is_skeleton else [element]:
            if point.get("outside") != "1" and side_of(name := point.get("label", "")):
                for pair in point.attrib["points"].split(";"):
                    x, _, y = pair.partition(",")
                    is_visible = point.get("occluded") != "1"
                    eye = Eye(number(x, "x") - _ORIGIN, number(y, "y") - _ORIGIN, is_visible)
                    yield Shape(line, name, eye, group or (id(element) if is_skeleton else None), details)


def _label(name: str, kind: str, attributes: tuple[str, ...] = (), more: str = "") -> str:
    declared = "".join(
        f"\n          <attribute><name>{key}</name><mutable>False</mutable><input_type>text</input_type>"
        "<default_value></default_value><values></values></attribute>"
        for key in attributes
    )
    return (
        f"      <label><name>{name}</name><color>#33ddff</color><type>{kind}</type>\n"
        f"        <attributes>{declared}</attributes>{more}</label>\n"
    )


def _attribute_tags(export: ExportContext, details: Details) -> str:
    tag = '      <attribute name="{}">{}</attribute>\n'
    return "".join(tag.format(key, export.xml_text(value)) for key, value in details.items())


def _written_face(export: ExportContext, face: Face, group: int) -> Iterator[str]:
    attributes = _attribute_tags(export, export.details(face))
    common = f'source="{"auto" if export.layer.is_run else "manual"}" z_order="0" group_id="{group}"'
    if face.right_eye or face.left_eye:
        yield f'    <skeleton label="{FACE}" occluded="0" {common}>\n'
        for label, eye in zip(EYE_LABELS, (face.right_eye, face.left_eye), strict=True):
            x, y, visible = eye or (face.x, face.y, True)
            yield (
                f'      <points label="{label}" outside="{int(not eye)}" occluded="{int(not visible)}" '
                f'points="{short(x + _ORIGIN)},{short(y + _ORIGIN)}"/>\n'
            )
        yield f"{attributes}    </skeleton>\n"
        attributes = ""
    if face.own_box:
        box = Box.of(face).shifted(_ORIGIN)
        corners = " ".join(f'{name}="{short(value)}"' for name, value in zip(_CORNERS, box, strict=True))
        yield f'    <box label="{_BOX_LABEL}" occluded="0" {corners} {common}>\n{attributes}    </box>\n'


def _write(export: ExportContext) -> Iterator[OutputFile]:
    parts = []
    for index, (item, (width, height)) in enumerate(export.each_with_size()):
        name = export.xml_text(item.name)
        parts.append(f'  <image id="{index}" name="{name}" width="{width}" height="{height}">\n')
        for group, face in enumerate(item.faces, 1):
            parts += _written_face(export, face, group)
        if marks := _attribute_tags(export, image_details(item.marks)):
            parts.append(f'    <tag label="{_TAG_LABEL}" source="manual">\n{marks}    </tag>\n')
        parts.append("  </image>\n")
    labels = [
        _label(FACE, "skeleton", FACE_DETAILS, f"<svg>{export.xml_text(_SKELETON_DRAWING)}</svg>"),
        *(_label(label, "points", more=f"<parent>{FACE}</parent>") for label in EYE_LABELS),
        _label(_BOX_LABEL, "rectangle", FACE_DETAILS),
        _label(_TAG_LABEL, "tag", IMAGE_DETAILS),
    ]
    start = (
        '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n  <meta><task>\n'
        f"    <name>{export.xml_text(export.layer.name)}</name><size>{len(export.written())}</size>"
        f"<mode>annotation</mode>\n    <labels>\n{''.join(labels)}    </labels>\n  </task></meta>\n"
    )
    yield OutputFile(export.out.name, "".join([start, *parts, "</annotations>\n"]))


_recognises = text_like("<", r"<annotations[\s>]")
FORMAT = Format("cvat", "CVAT for images 1.1", [".xml"], _recognises, _read, _write, Holds.STILLS)

"""CVAT for images 1.1: a skeleton a face. Loose points and boxes are read too."""

import json
import re
from collections.abc import Iterator, Sequence
from math import cos, sin, tau
from xml.etree.ElementTree import Element

from eyeline.core.attributes import Holder
from eyeline.core.face import Eye, Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import FormatError, line_of, number, read_xml
from eyeline.core.formats.base import Format, Holds, text_like
from eyeline.core.formats.details import (
    ESTIMATED,
    EYE_DETAILS,
    FACE_DETAILS,
    IMAGE_DETAILS,
    OURS,
    Box,
    Details,
    escaped,
)
from eyeline.core.formats.export_context import ExportContext, json_text, short
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.points.landmarks import edges_of
from eyeline.core.formats.points.point_names import side_of
from eyeline.core.formats.shapes import FACE, Shape, Skeleton, add_shapes, is_face
from eyeline.core.scheme import Scheme

_ORIGIN = 0.5
_BOX_LABEL, _TAG_LABEL = "face_box", "image"
_CORNERS = ("xtl", "ytl", "xbr", "ybr")


def _read(context: ImportContext) -> None:
    root = read_xml(context.file)
    if (track := root.find("track")) is not None:
        reason = 'it is "CVAT for video". Export it from CVAT as "CVAT for images 1.1".'
        raise FormatError(context.file, reason, line_of(track))
    context.describe(json.loads(root.findtext(f"meta/{OURS}") or "{}"))
    drawings = {label.findtext("name"): label.findtext("svg") or "" for label in root.iterfind("meta//label")}
    skeletons: dict[tuple[str, ...], Skeleton] = {}
    for image in root.iterfind("image"):
        with context.at(line_of(image)):
            context.labels.update(filter(None, (element.get("label") for element in image.iter())))
            entry = context.entry(image.attrib["name"])
            context.check_size(entry, image.get("width"), image.get("height"))
            shapes: list[Shape] = []
            skeleton = None
            for element in image:
                with context.at(line_of(element), entry):
                    if element.tag == "tag":
                        label = element.get("label", _TAG_LABEL)
                        entry.take_marks(
                            _attributes(element)
                            if label == _TAG_LABEL
                            else {label: True} | _attributes(element)
                        )
                    else:
                        shapes += list(_shapes(element))
                    if names := tuple(point.get("label", "") for point in element.findall("points")):
                        if names not in skeletons:
                            skeletons[names] = _skeleton(names, drawings.get(element.get("label"), ""))
                        skeleton = skeletons[names]
            add_shapes(context, entry, shapes, skeleton)


def _skeleton(names: tuple[str, ...], drawing: str) -> Skeleton:
    """Its lines are the edges in its label's drawing."""
    tags = [dict(re.findall(r'data-([\w-]+)="([^"]*)"', tag)) for tag in drawing.split("<")]
    nodes = {
        tag.get("node-id"): names.index(tag["label-name"]) for tag in tags if tag.get("label-name") in names
    }
    edges = ((tag.get("node-from"), tag.get("node-to")) for tag in tags if "node-from" in tag)
    return Skeleton(names, tuple((nodes[a], nodes[b]) for a, b in edges if a in nodes and b in nodes))


def _attributes(element: Element) -> Details:
    return {child.get("name", ""): child.text for child in element.findall("attribute") if child.text}


def _shapes(element: Element) -> Iterator[Shape]:
    line, label, details = line_of(element), element.get("label", ""), _attributes(element)
    if element.get("source") == "auto":
        details = {"eyes_source": f"{ESTIMATED}:cvat"} | details
    group = None if element.get("group_id", "0") == "0" else element.get("group_id")
    if element.tag == "box":
        box = Box(*(number(element.attrib[corner], corner) for corner in _CORNERS))
        yield Shape(line, label, box.shifted(-_ORIGIN), group, details)
    elif element.tag in ("points", "skeleton"):
        is_skeleton = element.tag == "skeleton"
        for point in element.findall("points") if is_skeleton else [element]:
            if point.get("outside") == "1":
                continue
            name, pairs = point.get("label", ""), point.attrib["points"].split(";")
            is_list = len(pairs) > 1 and not side_of(name)
            is_whole_face = is_list and (is_face(name) or len(pairs) in (68, 98))
            start = "p" if is_whole_face else f"{name}_"
            own_group = group or (id(element) if is_skeleton or is_whole_face else None)
            for at, pair in enumerate(pairs):
                x, _, y = pair.partition(",")
                eye = Eye(number(x, "x") - _ORIGIN, number(y, "y") - _ORIGIN, point.get("occluded") != "1")
                yield Shape(line, f"{start}{at}" if is_list else name, eye, own_group, details)


def _drawing(export: ExportContext, scheme: Scheme) -> str:
    """The skeleton, in a square of 100."""
    turns = (tau * at / len(scheme) for at in range(len(scheme)))
    shape = scheme.shape or [(-cos(turn), sin(turn)) for turn in turns]
    scale = min(40, 45 / (max(abs(value) for point in shape for value in point) or 1))
    places = [(f"{50 + scale * x:.4g}", f"{50 + scale * y:.4g}") for x, y in shape]
    edges = (
        f'<line x1="{places[a][0]}" y1="{places[a][1]}" x2="{places[b][0]}" y2="{places[b][1]}" '
        f'data-type="edge" data-node-from="{a + 1}" data-node-to="{b + 1}"></line>'
        for a, b in ([(0, 1)] if export.has_only_eyes else edges_of(scheme.lines))
    )
    nodes = (
        f'<circle r="1.5" cx="{x}" cy="{y}" data-type="element node" data-element-id="{node}" '
        f'data-node-id="{node}" data-label-name="{export.xml_text(name)}"></circle>'
        for node, ((x, y), name) in enumerate(zip(places, scheme.names, strict=True), 1)
    )
    return "".join((*edges, *nodes))


def _attribute_names(export: ExportContext, holder: Holder) -> list[str]:
    names = escaped({each.name: "" for each in export.attributes if each.holder == holder})
    return [export.xml_text(name) for name in names]


def _label(name: str, kind: str, attributes: Sequence[str] = (), more: str = "") -> str:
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
    return "".join(tag.format(export.xml_text(key), export.xml_text(value)) for key, value in details.items())


def _written_face(export: ExportContext, face: Face, group: int, names: list[str]) -> Iterator[str]:
    attributes = _attribute_tags(export, export.details(face))
    common = f'source="{"auto" if export.layer.is_run else "manual"}" z_order="0" group_id="{group}"'
    if any(points := export.landmarks(face)):
        yield f'    <skeleton label="{FACE}" occluded="0" {common}>\n'
        for label, eye in zip(names, points, strict=True):
            x, y, visible = eye or (face.x, face.y, True)
            yield (
                f'      <points label="{label}" outside="{int(not eye)}" occluded="{int(not visible)}" '
                f'points="{short(x + _ORIGIN)},{short(y + _ORIGIN)}"/>\n'
            )
        yield f"{attributes}    </skeleton>\n"
        attributes = ""
    if face.own_box or not any(points):
        box = Box.of(face).shifted(_ORIGIN)
        corners = " ".join(f'{name}="{short(value)}"' for name, value in zip(_CORNERS, box, strict=True))
        yield f'    <box label="{_BOX_LABEL}" occluded="0" {corners} {common}>\n{attributes}    </box>\n'


def _write(export: ExportContext) -> Iterator[OutputFile]:
    scheme, parts = export.layer.scheme, []
    names = [export.xml_text(name) for name in scheme.names]
    for index, (item, (width, height)) in enumerate(export.each_with_size()):
        name = export.xml_text(item.name)
        parts.append(f'  <image id="{index}" name="{name}" width="{width}" height="{height}">\n')
        for group, face in enumerate(item.faces, 1):
            parts += _written_face(export, face, group, names)
        if marks := _attribute_tags(export, item.details()):
            parts.append(f'    <tag label="{_TAG_LABEL}" source="manual">\n{marks}    </tag>\n')
        parts.append("  </image>\n")
    of_faces = [
        *FACE_DETAILS,
        *(() if export.has_only_eyes else EYE_DETAILS),
        *_attribute_names(export, "face"),
    ]
    labels = [
        _label(FACE, "skeleton", of_faces, f"<svg>{export.xml_text(_drawing(export, scheme))}</svg>"),
        *(_label(name, "points", more=f"<parent>{FACE}</parent>") for name in names),
        _label(_BOX_LABEL, "rectangle", of_faces),
        _label(_TAG_LABEL, "tag", [*IMAGE_DETAILS, *_attribute_names(export, "image")]),
    ]
    ours = f"<{OURS}>{export.xml_text(json_text(export.description))}</{OURS}>" if export.description else ""
    start = (
        '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n  <meta><task>\n'
        f"    <name>{export.xml_text(export.layer.name)}</name><size>{len(export.written())}</size>"
        f"<mode>annotation</mode>\n    <labels>\n{''.join(labels)}    </labels>\n  </task>{ours}</meta>\n"
    )
    yield OutputFile(export.out.name, "".join([start, *parts, "</annotations>\n"]))


_recognises = text_like("<", r"<annotations[\s>]")
FORMAT = Format("cvat", "CVAT for images 1.1", [".xml"], _recognises, _read, _write, Holds.STILLS)

"""CVAT 1.1, for images and for video: a skeleton a face. Loose points, boxes and outlines are read too."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from math import cos, dist, sin, tau
from xml.etree.ElementTree import Element

import numpy as np

from eyeline.core.attributes import Holder
from eyeline.core.errors import EyelineError
from eyeline.core.face import Eye, Face, Origin
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.files.folder import is_video
from eyeline.core.formats.annotation_files import FormatError, line_of, number, read_xml
from eyeline.core.formats.base import Format, Holds, text_like
from eyeline.core.formats.checking.listed_twice import ListedTwice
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
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.points.landmarks import edges_of
from eyeline.core.formats.points.point_names import side_of
from eyeline.core.formats.shape_details import take_hidden
from eyeline.core.formats.shapes import (
    FACE,
    Shape,
    Skeleton,
    add_shapes,
    is_whole_face,
    outlined,
    pass_over,
)
from eyeline.core.geometry.plane import Point
from eyeline.core.points import Landmark
from eyeline.core.scheme import Scheme

_ORIGIN = 0.5
_BOX_LABEL, _TAG_LABEL = "face_box", "image"
_FRAME_NAME = re.compile(r"(frame_([0-9]{6,9}))(?:\.png)?", re.IGNORECASE)
_ENDED = 'outside="1"'
_CORNERS = ("xtl", "ytl", "xbr", "ybr")


def _read(context: ImportContext) -> None:
    root = read_xml(context.file)
    context.describe(json.loads(root.findtext(f"meta/{OURS}") or "{}"))
    context.labels.update(filter(None, [element.get("label") for element in root.iter()]))
    drawings = {label.findtext("name"): label.findtext("svg") or "" for label in root.iterfind("meta//label")}
    skeleton_of, video = cache(_skeleton), cache(partial(_video, context, root))

    def add(entry: ImportedImage, elements: Iterable[Element]) -> None:
        shapes: list[Shape] = []
        skeleton = None
        for element in elements:
            with context.at(line_of(element), entry):
                if element.tag == "tag":
                    label = element.get("label", _TAG_LABEL)
                    entry.take_marks(({} if label == _TAG_LABEL else {label: True}) | _attributes(element))
                else:
                    shapes += list(_shapes(context, element))
                if names := tuple([point.get("label", "") for point in element.findall("points")]):
                    skeleton = skeleton_of(names, drawings.get(element.get("label"), ""))
        add_shapes(context, entry, shapes, skeleton)

    has_videos = not _is_of_stills(root) and any(image.frame is not None for image in context.images)
    images = root.findall("image")
    ids = ((each.get("name", ""), (each.get("task_id"), each.get("id"))) for each in images)
    twice = ListedTwice(context, ids)
    context.expect_labels_on(each.get("name", "") for each in images if len(each))
    for image in images:
        with context.at(line_of(image)):
            twice.check(name := image.attrib["name"])
            frame = _FRAME_NAME.fullmatch(name)
            if frame and has_videos and not context.names.with_stem(frame[1]):
                entry = context.entry_at(video(), int(frame[2]))
            else:
                entry = context.entry(name)
            context.check_size(entry, image.get("width"), image.get("height"))
            add(entry, image)
    frames = defaultdict(list)
    for element in _tracked(root):
        frames[element.get("frame")].append(element)
    path = video() if frames else ""
    size = [root.findtext(f"meta//original_size/{side}") for side in ("width", "height")]
    for number_text, elements in frames.items():
        with context.at(line_of(elements[0])):
            entry = context.entry_at(path, int(number(number_text, "the frame")))
            context.check_size(entry, *size)
            add(entry, elements)


def _is_of_stills(root: Element) -> bool:
    return root.findtext("meta//mode") == "annotation"


def _video(context: ImportContext, root: Element) -> str:
    """The one that the file names, or else the only one."""
    videos = {image.path for image in context.images if image.frame is not None}
    if len(root.findall("meta//task")) > 1:
        raise FormatError(context.file, "it holds the frames of several tasks. Export each task by itself.")
    source = root.findtext("meta//source") or ""
    task = root.findtext("meta/task/name") or ""
    for name in (source, task, context.file.stem):
        with suppress(ValueError):
            if name and (path := context.names.find(name, [context.project.root.as_posix()]).path) in videos:
                return path
        if is_video(source):
            raise FormatError(context.file, f'its video "{source}" is not in the folder, or is there twice.')
    if is_video(task):
        cause = f'its task is named after "{task}", which is not in the folder, or is there twice'
    elif _is_of_stills(root):
        cause = "its tracks are on still images, which it does not name"
    elif len(videos) != 1:
        cause = f"it names no video, and the folder has {len(videos)}"
    else:
        return videos.pop()
    advice = 'Name the file after its video, or export still images as "CVAT for images 1.1".'
    raise FormatError(context.file, f"{cause}. {advice}")


def _tracked(parent: Element) -> Iterator[Element]:
    """The shapes of tracks, each with its track's label and group. Older skeletons have a track a point."""
    for track in parent.iterfind("track"):
        if track.find("track") is not None and track.get("group_id", "0") == "0":
            track.set("group_id", f"track {track.get('id')}")
        shared = {key: track.get(key) or parent.get(key) for key in ("label", "group_id", "source")}
        for element in track:
            if element.tag != "track" and element.get("outside") != "1":
                element.attrib.update({key: value for key, value in shared.items() if value})
                yield element
        yield from _tracked(track)


def _skeleton(names: tuple[str, ...], drawing: str) -> Skeleton:
    """Its lines are the edges in its label's drawing."""
    tags = [dict(re.findall(r'data-([\w-]+)="([^"]*)"', tag)) for tag in drawing.split("<")]
    nodes = {
        tag.get("node-id"): names.index(tag["label-name"]) for tag in tags if tag.get("label-name") in names
    }
    edges = ((tag.get("node-from"), tag.get("node-to")) for tag in tags if "node-from" in tag)
    return Skeleton(names, tuple((nodes[a], nodes[b]) for a, b in edges if a in nodes and b in nodes))


def _attributes(element: Element) -> Details:
    if not len(element):
        return {}
    return {child.get("name", ""): child.text for child in element.findall("attribute") if child.text}


def _source(element: Element) -> Details:
    """Neither a model's shape nor one that CVAT filled in between key frames is a person's own label."""
    sources = {each.get("source") for each in element.iter()}
    if "semi-auto" in sources:  # a model's shape that someone then changed
        return {"eyes_source": f"{Origin.ACCEPTED}:cvat+edited"}
    if "auto" in sources:
        return {"eyes_source": f"{ESTIMATED}:cvat"}
    is_between = any(each.get("keyframe") == "0" and each.get("outside") != "1" for each in element.iter())
    return {"eyes_source": Origin.TRACKED.value} if is_between else {}


def _shapes(context: ImportContext, element: Element) -> Iterator[Shape]:
    line, label, details = line_of(element), element.get("label", ""), _attributes(element)
    if "eyes_source" not in details or element.get("keyframe") == "0":
        details |= _source(element)
        is_one_point = element.tag == "points" and ";" not in element.get("points", "")
        if not is_one_point and (score := details.pop("score", None)):
            details["confidence"] = score
    group = None if element.get("group_id", "0") == "0" else element.get("group_id")
    if element.tag not in ("points", "skeleton"):
        if not (geometry := _geometry(element, label)):
            pass_over(context, element.tag, label)
            return
        if side_of(label) and element.get("occluded") == "1":
            details["occluded"] = True
        if isinstance(geometry, Landmark):
            geometry = geometry._replace(visible=not take_hidden(details))
        yield Shape(line, label, geometry, group, details, number(element.get("rotation", 0), "rotation"))
        return
    is_skeleton = element.tag == "skeleton"
    for point in element.findall("points") if is_skeleton else [element]:
        if point.get("outside") == "1":
            continue
        name, places = point.get("label", ""), _places(point)
        own = _attributes(point) if is_skeleton else details
        is_hidden = (own and take_hidden(own, len(places) == 1)) or point.get("occluded") == "1"
        own = details | own if is_skeleton and own else details
        if len(places) > 1 and side_of(name):
            places = [np.mean(places, axis=0).tolist()]
        is_list = len(places) > 1 and is_whole_face(context, name, len(places))
        start = "p" if is_list else f"{name}_"
        own_group = group or (id(element) if is_skeleton or is_list else None)
        for at, place in enumerate(places):
            own_name = f"{start}{at}" if len(places) > 1 else name
            yield Shape(line, own_name, Eye(*place, not is_hidden), own_group, own)


def _places(element: Element) -> list[Point]:
    places = []
    for pair in element.attrib["points"].split(";"):
        x, _, y = pair.partition(",")
        places.append((number(x, "x") - _ORIGIN, number(y, "y") - _ORIGIN))
    return places


def _geometry(element: Element, label: str) -> Eye | Box | None:
    if element.tag == "box":
        return Box(*(number(element.attrib[corner], corner) for corner in _CORNERS)).shifted(-_ORIGIN)
    if element.tag == "ellipse":
        x, y, across, down = (number(element.attrib[key], key) for key in ("cx", "cy", "rx", "ry"))
        return Box.around(x, y, 2 * across, 2 * down).shifted(-_ORIGIN)
    return outlined(label, _places(element)) if element.tag in ("polygon", "polyline") else None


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
        f"\n          <attribute><name>{key}</name><mutable>True</mutable><input_type>text</input_type>"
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


def _written_face(
    export: ExportContext, face: Face, names: list[str], state: str, of_points: str = ""
) -> Iterator[tuple[str, str]]:
    """Its label and text for each shape. `state` goes into their tags, and `of_points` into the points'."""
    attributes = _attribute_tags(export, export.details(face))
    common = f'occluded="0" z_order="0" {state}'
    if any(points := export.landmarks(face)):
        lines = [f'    <skeleton label="{FACE}" {common}>\n']
        for label, eye in zip(names, points, strict=True):
            x, y, visible = eye or (face.x, face.y, True)
            outside = not eye or _ENDED in state
            lines.append(
                f'      <points label="{label}" outside="{int(outside)}" occluded="{int(not visible)}" '
                f'{of_points}points="{short(x + _ORIGIN)},{short(y + _ORIGIN)}"/>\n'
            )
        yield FACE, "".join([*lines, attributes, "    </skeleton>\n"])
        attributes = ""
    if face.own_box or not any(points):
        box = Box.of(face).shifted(_ORIGIN)
        corners = " ".join(f'{name}="{short(value)}"' for name, value in zip(_CORNERS, box, strict=True))
        yield _BOX_LABEL, f'    <box label="{_BOX_LABEL}" {corners} {common}>\n{attributes}    </box>\n'


def _grouping(export: ExportContext, group: int) -> str:
    return f'source="{"auto" if export.layer.is_run else "manual"}" group_id="{group}"'


def _is_one_video(export: ExportContext) -> bool:
    return len({item.image.path for item in export.items}) == 1 and export.items[0].image.frame is not None


def _write_images(export: ExportContext) -> Iterator[OutputFile]:
    names, parts = [export.xml_text(name) for name in export.layer.scheme.names], []
    is_one_video = _is_one_video(export)
    for index, (item, (width, height)) in enumerate(export.each_with_size()):
        # CVAT takes the id for the frame number where it does not know the name.
        key, name = item.image.frame if is_one_video else index, export.xml_text(item.name)
        parts.append(f'  <image id="{key}" name="{name}" width="{width}" height="{height}">\n')
        for group, face in enumerate(item.faces, 1):
            parts += (text for _, text in _written_face(export, face, names, _grouping(export, group)))
        if marks := _attribute_tags(export, item.details()):
            parts.append(f'    <tag label="{_TAG_LABEL}" source="manual">\n{marks}    </tag>\n')
        parts.append("  </image>\n")
    yield _document(export, f"<size>{len(export.written())}</size><mode>annotation</mode>", parts)


def _tracks(export: ExportContext) -> list[dict[int, Face]]:
    """By frame. A face continues the track of one near it on the frame before that has the same shapes."""

    def kind(face: Face) -> tuple[str, bool, bool]:
        return face.person, face.own_box, any(export.landmarks(face))

    tracks: list[dict[int, Face]] = []
    ending: dict[int, list[dict[int, Face]]] = defaultdict(list)
    for item in export.each():
        frame = item.image.frame or 0
        before = ending.pop(frame - 1, [])
        for face in item.faces:
            lasts = ((track, track[frame - 1]) for track in before if frame not in track)
            near = (
                t
                for t, last in lasts
                if kind(last) == kind(face) and dist(last.centre, face.centre) < face.size / 2
            )
            if not (track := next(near, {})):
                tracks.append(track)
            track[frame] = face
            ending[frame].append(track)
    return tracks


def _write_video(export: ExportContext) -> Iterator[OutputFile]:
    if not _is_one_video(export):
        raise EyelineError("cvat-video holds the frames of one video. Export that video alone, or use cvat.")
    names, video = [export.xml_text(name) for name in export.layer.scheme.names], export.items[0]
    length = 1 + max(image.frame or 0 for image in export.everything if image.path == video.image.path)
    parts: list[str] = []
    for group, track in enumerate(_tracks(export), 1):
        states = [(frame, face, 'outside="0"') for frame, face in track.items()]
        if (last := max(track)) + 1 < length:  # or CVAT would carry it on to the video's end
            states.append((last + 1, track[last], _ENDED))
        texts: dict[str, list[str]] = defaultdict(list)
        for frame, face, state in states:
            for label, text in _written_face(
                export, face, names, f'frame="{frame}" keyframe="1" {state}', 'keyframe="1" '
            ):
                texts[label].append(text)
        for label, shapes in texts.items():
            start = f'  <track id="{len(parts)}" label="{label}" {_grouping(export, group)}>\n'
            parts.append("".join([start, *shapes, "  </track>\n"]))
    task = f"<size>{length}</size><mode>interpolation</mode><source>{export.xml_text(video.name)}</source>"
    yield _document(export, task, parts)


def _document(export: ExportContext, task: str, parts: list[str]) -> OutputFile:
    scheme = export.layer.scheme
    names = [export.xml_text(name) for name in scheme.names]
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
        f"    <name>{export.xml_text(export.layer.name)}</name>{task}"
        f"\n    <labels>\n{''.join(labels)}    </labels>\n  </task>{ours}</meta>\n"
    )
    return OutputFile(export.out.name, "".join([start, *parts, "</annotations>\n"]))


_recognises = text_like("<", r"<annotations[\s>]")
FORMAT = Format(
    "cvat", "CVAT for images or video 1.1", [".xml"], _recognises, _read, _write_images, Holds.STILLS
)
VIDEO_FORMAT = Format(
    "cvat-video",
    "CVAT for video 1.1",
    [".xml"],
    write=_write_video,
    holds=Holds.STILLS & ~Holds.MARKS | Holds.FRAMES,
)

"""COCO keypoints. Visibility is 0 absent, 1 hidden, 2 visible."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from eyeline.core.attributes import SPLIT, value_text
from eyeline.core.face import Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.adapters.coco_results import with_its_images
from eyeline.core.formats.annotation_files import each_number, number, read_json
from eyeline.core.formats.base import Format, Holds, text_like
from eyeline.core.formats.checking.listed_twice import ListedTwice
from eyeline.core.formats.details import OURS, SCORED, Box, Details, face_from
from eyeline.core.formats.export_context import (
    ExportContext,
    json_object,
    json_text,
    short,
    triples_text,
    with_member,
)
from eyeline.core.formats.face_boxes import Found, with_boxes_joined
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import Doubt, ImportedImage
from eyeline.core.formats.points.landmarks import (
    SENTINELS,
    Layout,
    edges_of,
    face_with,
    from_triples,
    is_sentinel,
    layout_of,
    thinned,
)
from eyeline.core.formats.points.scores import are_scores, full_score, state_of_score
from eyeline.core.formats.shape_details import ONES_ARE_VISIBLE
from eyeline.core.formats.shapes import FACE, is_face, is_person
from eyeline.core.formats.train_val import note_parted
from eyeline.core.known_layouts import known_layout
from eyeline.core.points import ABSENT, HIDDEN, VISIBLE

_SIGNATURE = "exported by Eyeline"
_KEYS = r'"(?:file_name|image_id|category_id|supercategory)"\s*:|"(?:licenses|categories)"\s*:\s*\['
_SCORES = ("score", "confidence", "conf", "bbox_score", "box_score", "keypoint_score", "keypoint_scores")
_FACE_POINTS, _FACE_LAYOUT = "face_kpts", "ibug68"  # of a person in COCO-WholeBody
# The fields that are read, or that say nothing of a face.
_OF_IMAGES = {
    *("id", "file_name", "width", "height", "attributes"),
    *("path", "coco_url", "flickr_url", "license", "date_captured"),
}
_OF_ANNOTATIONS = {
    "id",
    "image_id",
    "category_id",
    "bbox",
    "area",
    "iscrowd",
    "num_keypoints",
    "attributes",
    *_SCORES,
}
_BODIES = "sets of body keypoints, in a file with face points"
_LISTS = (list, np.ndarray)


@dataclass
class _Category:
    name: str
    names: list[str]
    skeleton: list[Any]
    lists: list[Any]  # the keypoints of its annotations
    is_ours: bool
    full_score: float
    layout: Layout | None = None

    @cached_property
    def is_face(self) -> bool:
        return is_face(self.name)

    @cached_property
    def has_state_2(self) -> bool:
        return any(VISIBLE in values[2::3] for values in self.lists)

    @cached_property
    def has_only_ones(self) -> bool:
        """Whether its faces mark their points with 1 and never with 2."""
        return not (self.is_ours or self.has_state_2) and any(HIDDEN in each[2::3] for each in self.lists)


def _read(context: ImportContext) -> None:
    document = read_json(context.file, packed=("keypoints", _FACE_POINTS))
    if isinstance(document, list):
        document = with_its_images(context, document)
    categories, members = {}, defaultdict(list)
    for each in document["annotations"]:
        if isinstance(each, dict):
            members[str(each.get("category_id"))].append(each)
    is_ours = _SIGNATURE in str(document.get("info"))
    given = context.landmarks.given
    is_whole_body = (not given or len(given) == 68) and any(
        _FACE_POINTS in each and _has_face_points(each) for listed in members.values() for each in listed
    )
    for category in document["categories"]:
        names = [str(name) for name in category.get("keypoints") or ()]
        context.labels.update(names, [str(category["name"])])
        context.describe(category.get(OURS))
        key, skeleton = str(category["id"]), category.get("skeleton") or []
        lists = [each["keypoints"] for each in members[key] if isinstance(each.get("keypoints"), _LISTS)]
        full = full_score(_point_scores(thinned(members[key])))
        categories[key] = _Category(str(category["name"]), names, skeleton, lists, is_ours, full)
        are_results = all("score" in each for each in members[key])
        if names and not are_results and categories[key].has_only_ones:
            context.warn(ONES_ARE_VISIBLE)
    entries: dict[str, ImportedImage | None] = {}
    origins = defaultdict(set)
    found: dict[ImportedImage, list[Found]] = defaultdict(list)
    named = [each for each in document["images"] if isinstance(each, dict) and "file_name" in each]
    for image in named:
        origins[str(image["file_name"])].add(_origin(image))

    def name_of(image: dict[str, Any]) -> str:
        return _origin(image) if len(origins[str(image["file_name"])]) > 1 else str(image["file_name"])

    twice = ListedTwice(context, ((name_of(image), index) for index, image in enumerate(named)))
    annotated = {str(each.get("image_id")) for listed in members.values() for each in listed}
    context.expect_labels_on(name_of(image) for image in named if str(image.get("id")) in annotated)
    first_names: dict[str, str] = {}
    for index, image in enumerate(document["images"]):
        with context.at(f"images[{index}]"):
            key = str(image["id"])
            entries[key] = None
            if first_names.setdefault(key, name := name_of(image)) != name:
                first_names[key] = ""
                raise ValueError(f"two images have the id {key}, so the faces of both are left out")
            entry = entries[key] = context.entry(name)
            if reason := twice.reason_to_doubt(name):  # converters often list an image once for each face
                context.doubt(Doubt.LISTED_TWICE, entry, reason)
            _count_unread(context, image, _OF_IMAGES, "image")
            context.check_size(entry, image.get("width"), image.get("height"))
            entry.take_marks(image.get("attributes") or {})
    for index, annotation in enumerate(document["annotations"]):
        with context.at(place := f"annotations[{index}]"):
            if (key := str(annotation["image_id"])) not in entries:
                raise ValueError(f"no image has the id {key}")
            if (category_id := str(annotation["category_id"])) not in categories:
                raise ValueError(f"no category has the id {category_id}")
            if owner := entries[key]:
                context.at(place, owner)
                kind = categories[category_id]
                if faces := (_faces_of_whole_body if is_whole_body else _faces)(context, annotation, kind):
                    found[owner] += faces
                    _count_unread(context, annotation, _OF_ANNOTATIONS, "annotation")
                else:
                    context.pass_over(f'annotations of "{kind.name[:30]}" with no eye or face box')
    for owner, faces in found.items():
        owner.faces += [face for face, _ in faces] if is_ours else with_boxes_joined(faces)


def _faces(context: ImportContext, annotation: dict[str, Any], kind: _Category) -> list[Found]:
    """Other objects give no face, nor does a person without marked eyes."""
    box, values = None, annotation.pop("keypoints", None)
    if kind.is_face and annotation.get("bbox"):
        x, y, width, height = each_number(annotation["bbox"], "the box")
        box = Box(x, y, x + width, y + height)
    details = _details(annotation)
    is_result = details["confidence"] is not None
    point_scores = None if kind.is_ours else _take_scores(annotation, details)
    if values is not None and not kind.is_ours:
        if has_scores := _has_scores(values):
            details.setdefault("eyes_source", SCORED)
        # Results, and the face sets of MMPose, which name no points, mark a visible point with 1.
        is_plain = (is_result or not kind.names or kind.has_only_ones) and not kind.has_state_2
        values = _with_states(values, kind.full_score if has_scores else 1 if is_plain else None)
        if point_scores is not None:
            values = _with_scores(values, point_scores, kind.full_score)
    if values is None or not any(values[2::3]):
        return [(face_from(None, None, box, details), box)] if box else []
    layout = kind.layout = kind.layout or _layout(context, kind, len(values) // 3)
    if box:
        return [(layout.face_of_triples(values, box, details), box)]
    points = layout.points_of_triples(values)
    has_eye = points.mean_of(layout.scheme.right_eye) or points.mean_of(layout.scheme.left_eye)
    is_known = kind.names or context.landmarks.given or len(layout.scheme) > 17 or is_person(kind.name)
    return [(face_with(points, None, details), None)] if kind.is_face or (has_eye and is_known) else []


def _details(annotation: dict[str, Any]) -> Details:
    details = {"confidence": annotation.get("score"), "ignored": annotation.get("iscrowd") or None}
    return details | (annotation.get("attributes") or {})


def _face_points(annotation: dict[str, Any]) -> Any | None:
    values = annotation.get(_FACE_POINTS)
    return values if isinstance(values, _LISTS) and len(values) == 3 * 68 else None


def _has_face_points(annotation: dict[str, Any]) -> bool:
    values = _face_points(annotation)
    return values is not None and bool(annotation.get("face_valid", True)) and any(values[2::3])


def _faces_of_whole_body(context: ImportContext, annotation: dict[str, Any], kind: _Category) -> list[Found]:
    """The layer is one of faces, so a person without face points gives only the eyes."""
    has_points, values = _has_face_points(annotation), _face_points(annotation)
    if values is not None:
        del annotation[_FACE_POINTS]
    annotation.pop("face_valid", None)
    if not has_points:
        is_marked = values is not None and any(values[2::3])
        context.pass_over("sets of face points that are marked as not valid", is_marked)
        faces = _faces(context, annotation, kind)
        context.pass_over(_BODIES, sum(bool(face.points) for face, _ in faces))
        return [(replace(face, points=None), box) for face, box in faces]
    context.pass_over(_BODIES, annotation.pop("keypoints", None) is not None)
    _take_scores(annotation, details := _details(annotation))
    if has_scores := _has_scores(values):
        details.setdefault("eyes_source", SCORED)
    layout = layout_of(context.landmarks.given or known_layout(_FACE_LAYOUT))
    values = _with_states(values, kind.full_score if has_scores else 1)
    return [(layout.face_of_triples(values, None, details), None)]


def _point_scores(annotations: Sequence[dict[str, Any]]) -> list[float]:
    """Those listed apart, and those in the place of states."""
    scores = []
    for annotation in annotations:
        with suppress(ValueError):  # reading that annotation reports it
            for key, values in annotation.items():
                if not isinstance(values, _LISTS):
                    continue
                if key in _SCORES:
                    scores += [number(value) for value in values]
                elif key in ("keypoints", _FACE_POINTS) and _has_scores(values):
                    scores += [number(value) for value in values[2::3]]
    return scores


def _take_scores(annotation: dict[str, Any], details: Details) -> list[Any] | None:
    """Any score makes it an estimate. Returns those of its points, if they are listed apart."""
    point_scores = None
    for key in _SCORES:
        value = annotation.get(key)
        if value is None and key != "confidence" and "eyes_source" not in details:
            value = details.pop(key, None)
        if isinstance(value, list):
            point_scores = value
        elif details["confidence"] is None:
            details["confidence"] = value
    if point_scores is not None:
        details.setdefault("eyes_source", SCORED)
    return point_scores


def _with_scores(values: Any, scores: list[Any], full: float) -> list[Any]:
    triples = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if 3 * len(scores) != len(triples):
        raise ValueError(f"it has {len(scores)} scores for {len(triples) // 3} keypoints")
    states = (state_of_score(number(score, "a score"), full) for score in scores)
    triples[2::3] = (min(number(a, "a visibility"), b) for a, b in zip(triples[2::3], states, strict=True))
    return triples


def _count_unread(context: ImportContext, item: dict[str, Any], read: set[str], kind: str) -> None:
    for key in item:
        if key not in read and item[key] not in (None, "", [], {}):
            context.pass_over(f'{kind} fields named "{key[:30]}"')


def _origin(image: dict[str, Any]) -> str:
    """Where the picture came from, which tells apart images with one `file_name`."""
    return str(image.get("path") or image.get("coco_url") or image.get("flickr_url") or image["file_name"])


def _has_scores(values: Any) -> bool:
    states = values[2::3].tolist() if isinstance(values, np.ndarray) else values[2::3]
    return are_scores(number(state, "a visibility") for state in set(states))


def _with_states(values: Any, full: float | None) -> Any:
    """The keypoints, with each sentinel absent. Given the full score, each score becomes a state."""
    triples = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if full:
        states = {score: state_of_score(number(score, "a score"), full) for score in set(triples[2::3])}
        triples[2::3] = map(states.__getitem__, triples[2::3])
    if -1 in triples[2::3] or not set(triples[::3]).isdisjoint(SENTINELS):
        for at in range(2, len(triples), 3):
            if is_sentinel(triples[at - 2], triples[at - 1]) or triples[at] == -1:
                triples[at] = ABSENT
    elif not full:
        return values
    return np.array(triples) if isinstance(values, np.ndarray) else triples


def _layout(context: ImportContext, kind: _Category, length: int) -> Layout:
    names, faces = kind.names or [f"p{at}" for at in range(length)], []
    for values in thinned([values for values in kind.lists if len(values) == 3 * len(names)]):
        with suppress(ValueError):  # reading that annotation reports it
            faces.append(from_triples(_with_states(values, None))[0])
    sample = np.array(faces) if faces else None
    first = 0 if any(0 in edge for edge in kind.skeleton) else 1  # COCO counts from 1, and some tools from 0
    lines = [tuple(int(end) - first for end in edge) for edge in kind.skeleton]
    return context.landmarks.named(names, sample, [e for e in lines if set(e) <= set(range(len(names)))])


def _annotation(export: ExportContext, ids: Details, face: Face, width: int, height: int) -> str:
    box, details = export.clipped(face, 0, width, height)
    rest = {
        "bbox": [short(value) for value in (box.left, box.top, box.width, box.height)],
        "area": short(box.width * box.height),
        "segmentation": [],
        "iscrowd": int(face.ignored),
        **({} if face.confidence is None else {"score": face.confidence}),
        "attributes": details,
    }
    if not export.has_only_eyes:
        points = face.points_in(export.layer.scheme)
        return with_member(
            json_text(ids | {"num_keypoints": points.count} | rest), "keypoints", triples_text(points)
        )
    right, left = (
        (short(e.x), short(e.y), 1 + e.visible) if e else (0, 0, 0) for e in export.landmarks(face)
    )
    return json_text(
        ids | {"keypoints": right + left, "num_keypoints": bool(right[2]) + bool(left[2])} | rest
    )


def _document(export: ExportContext, parts: list[tuple[str, list[str]]]) -> bytes:
    """From the text of each image, with that of its annotations."""
    scheme = export.layer.scheme
    skeleton = [[1, 2]] if export.has_only_eyes else [[a + 1, b + 1] for a, b in edges_of(scheme.lines)]
    category = {
        "id": 1,
        "name": FACE,
        "supercategory": "person",
        "keypoints": scheme.names,
        "skeleton": skeleton,
    }
    return json_object(
        {
            "info": json_text({"description": f"{export.layer.name}, {_SIGNATURE}"}),
            "licenses": "[]",
            "categories": json_text([category | ({OURS: export.description} if export.description else {})]),
            "images": (image for image, _ in parts),
            "annotations": (text for _, annotations in parts for text in annotations),
        }
    )


def _write(export: ExportContext) -> Iterator[OutputFile]:
    parts, splits, serial = [], defaultdict(list), count(1)
    for index, (item, (width, height)) in enumerate(export.each_with_size(), 1):
        image = {
            "id": index,
            "file_name": item.name,
            "width": width,
            "height": height,
            "attributes": item.details(),
        }
        annotations = [
            _annotation(
                export, {"id": next(serial), "image_id": index, "category_id": 1}, face, width, height
            )
            for face in item.faces
        ]
        parts.append((json_text(image), annotations))
        split = re.sub(r"\W", "_", value_text(item.attributes.get(SPLIT)).casefold())
        splits[split].append((item.image.id, parts[-1]))
    yield OutputFile(export.out.name, _document(export, parts))
    if len(splits) > 1:
        export.note("images in no split, written only to the whole file", len(splits.pop("", ())))
        note_parted(export, {id_: split for split, members in splits.items() for id_, _ in members})
        for split, members in splits.items():
            name = f"{export.out.stem}_{split}{export.out.suffix}"
            export.note(f"images also written to {name}", len(members))
            yield OutputFile(
                name, _document(export, [part for _, part in members]), [id_ for id_, _ in members]
            )


_recognises = text_like(("{", "["), _KEYS)
FORMAT = Format("coco", "COCO keypoints", [".json"], _recognises, _read, _write, Holds.STILLS)

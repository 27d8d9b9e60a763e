"""COCO keypoints. Visibility is 0 absent, 1 hidden, 2 visible."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from eyeline.core.attributes import SPLIT, value_text
from eyeline.core.face import Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import FormatError, number, read_json
from eyeline.core.formats.base import Format, Holds, text_like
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
from eyeline.core.formats.import_context import ImportContext, ImportedImage
from eyeline.core.formats.points.landmarks import (
    SENTINELS,
    Layout,
    edges_of,
    face_with,
    from_triples,
    is_sentinel,
    state_of_score,
    thinned,
)
from eyeline.core.formats.shape_details import ONES_ARE_VISIBLE
from eyeline.core.formats.shapes import FACE, is_face, is_person
from eyeline.core.formats.train_val import note_parted
from eyeline.core.points import ABSENT, HIDDEN, VISIBLE

_SIGNATURE = "exported by Eyeline"
_KEYS = r'"(?:file_name|image_id|category_id|supercategory)"\s*:|"(?:licenses|categories)"\s*:\s*\['
_SCORES = ("score", "confidence", "conf", "bbox_score", "box_score", "keypoint_score", "keypoint_scores")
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


@dataclass
class _Category:
    name: str
    names: list[str]
    skeleton: list[Any]
    lists: list[Any]  # the keypoints of its annotations
    is_ours: bool
    layout: Layout | None = None

    @cached_property
    def has_state_2(self) -> bool:
        return any(VISIBLE in values[2::3] for values in self.lists)

    @cached_property
    def has_only_ones(self) -> bool:
        """Whether several faces mark their points with 1 and none with 2."""
        return not (self.is_ours or self.has_state_2) and sum(HIDDEN in each[2::3] for each in self.lists) > 1


def _read(context: ImportContext) -> None:
    document = read_json(context.file, packed="keypoints")
    if isinstance(document, list):
        advice = 'Put it as "annotations" in the set\'s file.'
        raise FormatError(context.file, f"it is a COCO results list, which names no images. {advice}")
    categories, lists = {}, defaultdict(list)
    for each in document["annotations"]:
        if isinstance(each, dict) and isinstance(each.get("keypoints"), list | np.ndarray):
            lists[str(each.get("category_id"))].append(each["keypoints"])
    is_ours = _SIGNATURE in str(document.get("info"))
    for category in document["categories"]:
        names = [str(name) for name in category.get("keypoints") or ()]
        context.labels.update(names, [str(category["name"])])
        context.describe(category.get(OURS))
        key, skeleton = str(category["id"]), category.get("skeleton") or []
        categories[key] = _Category(str(category["name"]), names, skeleton, lists[key], is_ours)
        if names and categories[key].has_only_ones:
            context.warn(ONES_ARE_VISIBLE)
    entries: dict[str, ImportedImage | None] = {}
    origins = defaultdict(set)
    found: dict[ImportedImage, list[Found]] = defaultdict(list)
    for image in document["images"]:
        if isinstance(image, dict) and "file_name" in image:
            origins[str(image["file_name"])].add(_origin(image))
    for index, image in enumerate(document["images"]):
        with context.at(f"images[{index}]"):
            key = str(image["id"])
            is_repeat, entries[key] = key in entries, None
            if is_repeat:
                raise ValueError(f"two images have the id {key}, so the faces of both are left out")
            name = image["file_name"]
            entry = entries[key] = context.entry(_origin(image) if len(origins[name]) > 1 else name)
            _count_unread(context, image, _OF_IMAGES, "image")
            context.check_size(entry, image.get("width"), image.get("height"))
            entry.take_marks(image.get("attributes") or {})
    for index, annotation in enumerate(document["annotations"]):
        with context.at(f"annotations[{index}]"):
            if (key := str(annotation["image_id"])) not in entries:
                raise ValueError(f"no image has the id {key}")
            if (category_id := str(annotation["category_id"])) not in categories:
                raise ValueError(f"no category has the id {category_id}")
            if owner := entries[key]:
                context.at(f"annotations[{index}]", owner)
                if faces := _faces(context, annotation, kind := categories[category_id]):
                    found[owner] += faces
                    _count_unread(context, annotation, _OF_ANNOTATIONS, "annotation")
                else:
                    context.pass_over(f'annotations of "{kind.name[:30]}" with no eye or face box')
    for owner, faces in found.items():
        owner.faces += [face for face, _ in faces] if is_ours else with_boxes_joined(faces)


def _faces(context: ImportContext, annotation: dict[str, Any], kind: _Category) -> list[Found]:
    """Other objects give no face, nor does a person without marked eyes."""
    box, values = None, annotation.pop("keypoints", None)
    if is_face(kind.name) and annotation.get("bbox"):
        x, y, width, height = (number(value, "the box") for value in annotation["bbox"])
        box = Box(x, y, x + width, y + height)
    details = {"confidence": annotation.get("score"), "ignored": annotation.get("iscrowd")}
    details |= annotation.get("attributes") or {}
    is_result = details["confidence"] is not None
    point_scores = None if kind.is_ours else _take_scores(annotation, details)
    if values is not None and not kind.is_ours:
        if has_scores := _has_scores(values):
            details.setdefault("eyes_source", SCORED)
        # Results, and the face sets of MMPose, which name no points, mark a visible point with 1.
        is_plain = is_result or not kind.names or kind.has_only_ones
        values = _with_states(values, has_scores or (is_plain and not kind.has_state_2))
        if point_scores is not None:
            values = _with_scores(values, point_scores)
    if values is None or not any(values[2::3]):
        return [(face_from(None, None, box, details), box)] if box else []
    layout = kind.layout = kind.layout or _layout(context, kind, len(values) // 3)
    if box:
        return [(layout.face_of_triples(values, box, details), box)]
    points = layout.points_of_triples(values)
    has_eye = points.mean_of(layout.scheme.right_eye) or points.mean_of(layout.scheme.left_eye)
    is_known = kind.names or context.landmarks.given or len(layout.scheme) > 17 or is_person(kind.name)
    return [(face_with(points, None, details), None)] if is_face(kind.name) or (has_eye and is_known) else []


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


def _with_scores(values: Any, scores: list[Any]) -> list[Any]:
    triples = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if 3 * len(scores) != len(triples):
        raise ValueError(f"it has {len(scores)} scores for {len(triples) // 3} keypoints")
    states = (state_of_score(number(score, "a score")) for score in scores)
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
    return any(number(state, "a visibility") % 1 for state in set(states))


def _with_states(values: Any, are_scores: bool) -> Any:
    """The keypoints, with each sentinel absent and each score as a state."""
    triples = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if are_scores:
        states = {score: state_of_score(number(score, "a score")) for score in set(triples[2::3])}
        triples[2::3] = map(states.__getitem__, triples[2::3])
    if -1 in triples[2::3] or not set(triples[::3]).isdisjoint(SENTINELS):
        for at in range(2, len(triples), 3):
            if is_sentinel(triples[at - 2], triples[at - 1]) or triples[at] == -1:
                triples[at] = ABSENT
    elif not are_scores:
        return values
    return np.array(triples) if isinstance(values, np.ndarray) else triples


def _layout(context: ImportContext, kind: _Category, length: int) -> Layout:
    names, faces = kind.names or [f"p{at}" for at in range(length)], []
    for values in thinned([values for values in kind.lists if len(values) == 3 * len(names)]):
        with suppress(ValueError):  # reading that annotation reports it
            faces.append(from_triples(_with_states(values, False))[0])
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

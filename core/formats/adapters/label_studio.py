"""Label Studio JSON: percentages of the image, with each eye tied to its face's box by `parentID`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from eyeline.core.face import Eye
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.files.folder import is_media
from eyeline.core.formats.annotation_files import number, read_json
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.details import ESTIMATED, OURS, Box, Details
from eyeline.core.formats.export_context import ExportContext, ExportedImage, json_lines
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.shape_details import take_hidden
from eyeline.core.formats.shapes import (
    FACE,
    Shape,
    add_shapes,
    is_face,
    outlined,
    pass_over,
    shapes_of,
)
from eyeline.core.geometry.plane import offset
from eyeline.core.points import Landmark

_ORIGIN = 0.5
_LOCAL_FILES = "/data/local-files/?d="
_DESCRIPTION = "eyeline_layer"
_TASK_SCORE = "score_of_task"
_ANSWERS = {"choices": "choices", "textarea": "text", "number": "number", "rating": "rating"}
_REGIONS = ("keypoint", "rectangle", "ellipse", "polygon")
_BOX_CONTROL = {"type": "rectanglelabels", "from_name": "faces"}
_EYE_CONTROL = {"type": "keypointlabels", "from_name": "eyes"}
_CONFIG = """<View>
  <Image name="image" value="$image" zoom="true"/>
  <RectangleLabels name="faces" toName="image">
    <Label value="face"/>
  </RectangleLabels>
  <KeyPointLabels name="eyes" toName="image">
{}  </KeyPointLabels>
</View>
"""

_Result = tuple[Details, str, str]  # with its kind and its label


def _recognises(_: Path, head: str) -> bool:
    has_tasks = head.startswith("[") and re.search(r'"(?:annotations|predictions)"\s*:\s*\[', head)
    has_results = head.startswith(("[", "{")) and re.search(r'"(?:from_name|keypointlabels)"', head)
    return bool(has_tasks or has_results)


def _read(context: ImportContext) -> None:
    document = read_json(context.file)
    for index, task in enumerate(document if isinstance(document, list) else [document]):
        with context.at(place := f"[{index}]"):
            if "data" not in task:
                raise ValueError('it has no "data". Export from Label Studio as JSON, not JSON-MIN')
            results, estimator = _results(context, task)
            kinds, labels = list(map(_kind, results)), list(map(_label, results))
            context.labels.update(labels)
            meta = task.get("meta") or {}
            context.describe(meta.get(_DESCRIPTION))
            entry = context.entry(_image_name(context, task["data"]))
            answers = _answers(results, kinds)
            entry.take_marks(answers.get(None, {}))
            entry.take_marks({key: value for key, value in task["data"].items() if not _names_image(value)})
            entry.take_marks(meta.get(OURS) or {})
            sized = next((result for result in results if "original_width" in result), {})
            context.check_size(
                entry, sized.get("original_width"), sized.get("original_height"), in_shares=True
            )
            listed = list(zip(results, kinds, labels, strict=True))
            add_shapes(context, entry, _shapes(context, entry, place, listed, answers, estimator))


def _results(context: ImportContext, task: dict[str, Any]) -> tuple[list[Details], str]:
    """Those of the annotation that counts, or else of a prediction, with its model."""
    annotations = [each for each in task.get("annotations") or () if not each.get("was_cancelled")]
    choices = annotations or [each for each in task.get("predictions") or () if isinstance(each, dict)]
    if not choices:
        return [], ""
    chosen = next((each for each in choices if each.get("ground_truth")), choices[-1])
    if len(choices) > 1:
        context.warn(f"of its {len(choices)} annotations, only the ground truth or else the last is read")
    if annotations and task.get("predictions"):
        context.pass_over("predictions of tasks that have an annotation", len(task["predictions"]))
    if annotations:
        return chosen["result"], ""
    score = {} if chosen.get("score") is None else {_TASK_SCORE: chosen["score"]}
    return [score | result for result in chosen["result"]], str(chosen.get("model_version") or "label-studio")


def _image_name(context: ImportContext, data: dict[str, Any]) -> str:
    for value in data.values():
        if isinstance(value, str):
            if is_media(value) and not value.startswith("/data/") and "://" not in value:
                return value
            if value.startswith(_LOCAL_FILES):
                path = unquote(value.removeprefix(_LOCAL_FILES), errors="surrogateescape")
                is_here = context.has(path)
                return path if is_here else f"/{path.lstrip('/')}"  # it starts at the server's own root
            address = urlsplit(value)
            name = parse_qs(address.query, errors="surrogateescape").get("d", [unquote(address.path)])[0]
            if address.path.startswith("/data/upload/") and context.names.with_stem(name):
                return name.rpartition("/")[2]  # the server's folders say nothing of the image
            if is_media(name):
                return name
    raise ValueError("its data names no image")


def _names_image(value: object) -> bool:
    return isinstance(value, str) and (
        value.startswith("/data/") or is_media(value.partition("?")[0]) or "?d=" in value
    )


def _answers(results: list[Details], kinds: list[str]) -> dict[object, Details]:
    """What choices, texts and numbers say, by their region's id or None, and the name of their control."""
    answers: dict[object, Details] = defaultdict(dict)
    if _ANSWERS.keys().isdisjoint(kinds):
        return answers
    regions = {result.get("id") for result, kind in zip(results, kinds, strict=True) if kind in _REGIONS}
    for result, kind in zip(results, kinds, strict=True):
        if key := _ANSWERS.get(kind):
            value = (result.get("value") or {}).get(key)
            region = result.get("id") if result.get("id") in regions else None
            text = ", ".join(map(str, value)) if isinstance(value, list) else value
            answers[region][str(result.get("from_name"))] = text
    return answers


def _kind(result: Details) -> str:
    """It is empty for a result that only labels the region with the same id."""
    return str(result.get("type")).removesuffix("labels")


def _label(result: Details) -> str:
    value = result.get("value") or {}
    labels = value.get(result.get("type")) or value.get("labels")
    return str(next(iter(labels))) if labels else ""


def _parents(results: list[_Result], labels: dict[object, str]) -> dict[object, object]:
    """The face box that a relation ties each region to."""
    links = [(each.get("from_id"), each.get("to_id")) for each, kind, _ in results if kind == "relation"]
    boxes = {
        result.get("id")
        for result, kind, label in (results if links else ())
        if kind in _REGIONS[1:] and is_face(label or labels.get(result.get("id"), ""))
    }
    return {child: box for pair in links for box, child in (pair, pair[::-1]) if box in boxes}


def _shapes(
    context: ImportContext,
    entry: ImportedImage,
    task: str,
    results: list[_Result],
    answers: dict[object, Details],
    estimator: str,
) -> list[Shape]:
    labels: dict[object, str] = {result.get("id"): label for result, kind, label in results if not kind}
    parents = _parents(results, labels)
    is_ours = any("eyes_source" in (result.get("meta") or {}).get(OURS, ()) for result, _, _ in results)
    shapes, size = [], None
    for index, (result, kind, label) in enumerate(results):
        label = label or labels.get(result.get("id"), "")
        if kind not in _REGIONS:
            if kind and kind != "relation" and kind not in _ANSWERS:
                pass_over(context, kind, label)
            continue
        with context.at(place := f"{task}.result[{index}]", entry):
            value, meta, own = result["value"], result.get("meta") or {}, result.get("id")
            size = size or context.size_of(entry.image)
            turn = number(value["rotation"], "rotation") if value.get("rotation") else 0
            if not (geometry := _geometry(kind, label, value, turn, *size)):
                pass_over(context, kind, label)
                continue
            details = (answers.get(own, {}) if own is not None else {}) | (meta.get(OURS) or {})
            if texts := meta.get("text"):
                details["note"] = "; ".join(map(str, texts)) if isinstance(texts, list) else texts
            if not is_ours:
                _add_scores(details, result, estimator, isinstance(geometry, Landmark))
            if details and isinstance(geometry, Landmark):
                geometry = geometry._replace(visible=not take_hidden(details))
            is_box = isinstance(geometry, Box) and is_face(label)
            group = own if is_box else result.get("parentID") or parents.get(own)
            shapes.append(Shape(place, label, geometry, group, details, turn))
    return shapes


def _add_scores(details: Details, result: Details, estimator: str, is_point: bool) -> None:
    own_score = result.get("score", result["value"].get("score"))
    score = result.get(_TASK_SCORE) if own_score is None else own_score
    if estimator or score is not None or str(result.get("origin")).startswith("prediction"):
        details["eyes_source"] = f"{ESTIMATED}:{estimator or 'label-studio'}"
        details |= {} if score is None else {"confidence": score}
    if is_point and own_score is not None:
        details["score"] = own_score


def _geometry(
    kind: str, label: str, value: Details, turn: float, width: int, height: int
) -> Eye | Box | None:
    if kind == "polygon":
        return outlined(label, [_pixels(x, y, width, height, _ORIGIN) for x, y in value["points"]])
    point = _pixels(value["x"], value["y"], width, height, _ORIGIN)
    if kind == "keypoint":
        return Eye(*point)
    if kind == "ellipse":
        across, down = _pixels(value["radiusX"], value["radiusY"], width, height)
        return Box.around(*point, 2 * across, 2 * down)
    across, down = _pixels(value["width"], value["height"], width, height)
    return Box.around(*offset(point, turn, across / 2, down / 2), across, down)  # it turns about its corner


def _pixels(x: object, y: object, width: int, height: int, origin: float = 0) -> tuple[float, float]:
    return number(x, "x") * width / 100 - origin, number(y, "y") * height / 100 - origin


def _regions(export: ExportContext, item: ExportedImage, width: int, height: int) -> Iterator[Details]:
    common = {"to_name": "image", "original_width": width, "original_height": height, "image_rotation": 0}

    def percent(x: float, y: float, names: tuple[str, str] = ("x", "y")) -> Details:
        return {names[0]: round(100 * x / width, 8), names[1]: round(100 * y / height, 8)}

    for index, whole in enumerate(item.faces, 1):
        face, parent = export.inside(whole, width, height), f"face{index}"
        box, details = export.clipped(face, _ORIGIN, width, height)
        value = percent(box.left, box.top) | percent(box.width, box.height, ("width", "height"))
        value |= {"rotation": 0, "rectanglelabels": [FACE]}
        yield {"id": parent, **_BOX_CONTROL, **common, "value": value, "meta": {OURS: details}}
        for at, (label, eye) in enumerate(shapes_of(export, face, _ORIGIN)):
            if isinstance(eye, Landmark):
                ids = {"id": f"{parent}_{label if export.has_only_eyes else at}", "parentID": parent}
                value = percent(eye.x, eye.y) | {"width": 0.3, "keypointlabels": [label]}
                meta = {} if eye.visible else {"meta": {OURS: {"hidden": True}}}
                yield {**ids, **_EYE_CONTROL, **common, "value": value, **meta}


def _tasks(export: ExportContext) -> Iterator[Details]:
    for index, (item, (width, height)) in enumerate(export.each_with_size(), 1):
        description = {_DESCRIPTION: export.description} if export.description and index == 1 else {}
        work: Details = {"result": list(_regions(export, item, width, height))}
        if export.layer.is_run:
            work["model_version"] = export.layer.name
        yield {
            "id": index,
            "data": {"image": _LOCAL_FILES + quote(item.name, errors="surrogateescape")},
            "meta": {OURS: item.details()} | description,
            "predictions" if export.layer.is_run else "annotations": [work],
        }


def _write(export: ExportContext) -> Iterator[OutputFile]:
    yield OutputFile(export.out.name, json_lines(_tasks(export)) + "\n")
    names = map(export.xml_text, export.layer.scheme.names)
    labels = "".join(f'    <Label value="{name}" model_index="{at}"/>\n' for at, name in enumerate(names))
    yield OutputFile(f"{export.out.stem}.config.xml", _CONFIG.format(labels))


FORMAT = Format("label-studio", "Label Studio JSON", [".json"], _recognises, _read, _write, Holds.STILLS)

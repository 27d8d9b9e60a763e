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
from eyeline.core.formats.import_context import ImportContext, ImportedImage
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
            context.labels.update(_label(result) for result in results if result.get("type") != "relation")
            context.describe((task.get("meta") or {}).get(_DESCRIPTION))
            entry = context.entry(_image_name(context, task["data"]))
            regions = {result.get("id") for result in results if _kind(result) in _REGIONS}
            entry.take_marks(_answers([result for result in results if result.get("id") not in regions]))
            entry.take_marks({key: value for key, value in task["data"].items() if not _names_image(value)})
            entry.take_marks((task.get("meta") or {}).get(OURS) or {})
            sized = next((result for result in results if "original_width" in result), {})
            context.check_size(entry, sized.get("original_width"), sized.get("original_height"))
            add_shapes(context, entry, _shapes(context, entry, place, results, estimator))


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
    score = {} if annotations or chosen.get("score") is None else {_TASK_SCORE: chosen["score"]}
    return [score | result for result in chosen["result"]], "" if annotations else str(
        chosen.get("model_version") or "label-studio"
    )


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


def _answers(results: list[Details]) -> Details:
    """What the choices, texts and numbers among these results say, by the name of their control."""
    answers = {}
    for result in results:
        if key := _ANSWERS.get(str(result.get("type"))):
            value = (result.get("value") or {}).get(key)
            answers[str(result.get("from_name"))] = (
                ", ".join(map(str, value)) if isinstance(value, list) else value
            )
    return answers


def _kind(result: Details) -> str:
    """It is empty for a result that only labels the region with the same id."""
    return str(result.get("type")).removesuffix("labels")


def _label(result: Details) -> str:
    value = result.get("value") or {}
    return str(next(iter(value.get(str(result.get("type"))) or value.get("labels") or ()), ""))


def _shapes(
    context: ImportContext, entry: ImportedImage, task: str, results: list[Details], estimator: str
) -> list[Shape]:
    labels = {result.get("id"): _label(result) for result in results if not _kind(result)}

    def label_of(result: Details) -> str:
        return _label(result) or labels.get(result.get("id"), "")

    boxes = {
        result.get("id") for result in results if _kind(result) in _REGIONS[1:] and is_face(label_of(result))
    }
    links = [(r.get("from_id"), r.get("to_id")) for r in results if r.get("type") == "relation"]
    parents = {child: box for pair in links for box, child in (pair, pair[::-1]) if box in boxes}
    is_ours = any("eyes_source" in (result.get("meta") or {}).get(OURS, ()) for result in results)
    answers: dict[object, Details] = defaultdict(dict)
    for result in results:
        if result.get("type") in _ANSWERS and "id" in result:
            answers[result["id"]] |= _answers([result])
    shapes = []
    for index, result in enumerate(results):
        kind, label = _kind(result), label_of(result)
        if kind not in _REGIONS:
            if kind and kind != "relation" and kind not in _ANSWERS:
                pass_over(context, kind, label)
            continue
        with context.at(place := f"{task}.result[{index}]", entry):
            value = result["value"]
            if not (geometry := _geometry(kind, label, value, *context.size_of(entry.image))):
                pass_over(context, kind, label)
                continue
            details = answers.get(result.get("id"), {}) | ((result.get("meta") or {}).get(OURS) or {})
            if texts := (result.get("meta") or {}).get("text"):
                details["note"] = "; ".join(map(str, texts)) if isinstance(texts, list) else texts
            own_score = result.get("score", value.get("score"))
            score = result.get(_TASK_SCORE) if own_score is None else own_score
            is_estimate = estimator or score is not None or str(result.get("origin")).startswith("prediction")
            if is_estimate and not is_ours:
                details["eyes_source"] = f"{ESTIMATED}:{estimator or 'label-studio'}"
                details |= {} if score is None else {"confidence": score}
            if isinstance(geometry, Landmark):
                if own_score is not None and not is_ours:
                    details["score"] = own_score
                geometry = geometry._replace(visible=not take_hidden(details))
            own = result.get("id")
            group = (
                own
                if is_face(label) and isinstance(geometry, Box)
                else result.get("parentID") or parents.get(own)
            )
            shapes.append(
                Shape(place, label, geometry, group, details, number(value.get("rotation") or 0, "rotation"))
            )
    return shapes


def _geometry(kind: str, label: str, value: Details, width: int, height: int) -> Eye | Box | None:
    def pixels(x: object, y: object, origin: float = 0) -> tuple[float, float]:
        return number(x, "x") * width / 100 - origin, number(y, "y") * height / 100 - origin

    if kind == "polygon":
        return outlined(label, [pixels(x, y, _ORIGIN) for x, y in value["points"]])
    point = pixels(value["x"], value["y"], _ORIGIN)
    if kind == "keypoint":
        return Eye(*point)
    if kind == "ellipse":
        across, down = pixels(value["radiusX"], value["radiusY"])
        return Box.around(*point, 2 * across, 2 * down)
    across, down = pixels(value["width"], value["height"])
    turn = number(value.get("rotation") or 0, "rotation")  # about the top left corner
    return Box.around(*offset(point, turn, across / 2, down / 2), across, down)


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

"""YOLO pose: a text file an image, in shares of its width and height, described by `data.yaml`."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eyeline.core.attributes import SPLIT
from eyeline.core.face import Eye, Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import (
    NUMBER,
    FormatError,
    numbers,
    read_head,
    read_rows,
    read_text,
)
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.details import OURS, SCORED, Box, face_from
from eyeline.core.formats.export_context import ExportContext, ExportedImage, encoded
from eyeline.core.formats.face_boxes import Found, with_boxes_joined
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.points.landmarks import Layout, is_sentinel, thinned
from eyeline.core.formats.points.point_names import tell_eyes
from eyeline.core.formats.points.scores import are_scores, full_score, state_of_score
from eyeline.core.formats.shape_details import ONES_ARE_VISIBLE
from eyeline.core.formats.shapes import is_face, is_person
from eyeline.core.formats.train_val import sides_of
from eyeline.core.images import exif_orientation
from eyeline.core.points import HIDDEN, VISIBLE

_ORIGIN = 0.5
_IS_STORED = "split_of_project"  # as opposed to one that the export made up
_YAML = (".yaml", ".yml")
_CLASS_LISTS = ("classes.txt", "obj.names", "classes.names")
_MEANINGS = ("names", "kpt_shape", "kpt_names", "flip_idx")
_USUAL_COUNTS = (2, 5, 17)  # ours, face detectors' and COCO's people
_COPIED_AS_THEY_ARE = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
# Ultralytics finds a label by changing the last folder named `images` to `labels`. So subfolders with
# either name gain an underscore, as do those that would then look the same.
_TO_ESCAPE = re.compile(r"(?<![^/])((?:images|labels)_*)(?=/)")
_ESCAPED = re.compile(r"(?<![^/])((?:images|labels)_*)_(?=/)")


class _DataSet(NamedTuple):
    classes: dict[int, str]
    point_names: dict[int, list[str]]
    shape: list[int] | None
    mirror: list[int]
    description: Any
    layouts: dict[int, Layout]  # by class, once they are known
    our_labels: Path | None  # the folder, in an export of ours
    has_split: bool
    has_only_ones: Callable[[int], bool]  # given the number of points
    full_score: Callable[[int], float | str]  # likewise, or why it is unknown


def _recognises(file: Path, head: str) -> bool:
    if file.suffix.lower() in _YAML:
        return "kpt_shape" in head
    words = head.partition("\n")[0].split()
    if len(words) < 5 or not words[0].isdecimal() or not all(re.fullmatch(NUMBER, word) for word in words):
        return False
    return all(re.fullmatch(r"0|1|[01]?[.,]\d*(e-\d+)?|nan", word) for word in words[1:5])


def _read(context: ImportContext) -> None:
    if context.file.suffix.lower() in _YAML:
        return
    if (folder := context.file.parent) not in context.cache:
        context.cache[folder] = _data_set(context, folder)
    data_set, rows = context.cache[folder], list(read_rows(context.file, may_be_empty=True))
    context.describe(data_set.description)
    with context.at():
        entry = _entry(context, data_set)
        width, height = context.size_of(entry.image)
        entry.done = None if rows or not _may_mark_faces(data_set) else True
        found: list[Found] = []
        for line, words in rows:
            with context.at(line, entry):
                found += _faces(context, numbers(words), data_set, width, height)
        entry.faces += with_boxes_joined(found)


def _may_mark_faces(data_set: _DataSet) -> bool:
    """An empty file of a set of cars does not say that its image has no face."""
    return not data_set.classes or any(map(is_face, data_set.classes.values()))


def _entry(context: ImportContext, data_set: _DataSet) -> ImportedImage:
    if not (data_set.our_labels and context.file.parent.parent.is_relative_to(data_set.our_labels)):
        return context.namesake()
    side, *path = context.file.with_suffix("").relative_to(data_set.our_labels).parts
    entry = context.entry("/" + _ESCAPED.sub(r"\1", "/".join(path)))  # as if absolute, it fits moved images
    if data_set.has_split:
        entry.attributes[SPLIT] = side
    return entry


def _description(above: Sequence[Path], imported: Container[Path]) -> Path | None:
    """The nearest. Among several in a folder, it is the one that is being imported, or that has points."""
    for folder in above:
        files = [file for suffix in _YAML for file in sorted(folder.glob(f"*{suffix}"))]
        files = [file for file in files if re.search("^(names|kpt_shape):", read_head(file), re.MULTILINE)]
        with_points = [file for file in files if "kpt_shape" in read_head(file)]
        if files := [file for file in files if file in imported] or with_points or files:
            meanings = [[_read_yaml(file).get(key) for key in _MEANINGS] for file in files]
            if any(each != meanings[0] for each in meanings):
                names = " and ".join(file.name for file in files)
                raise FormatError(folder, f"{names} describe its labels differently. Import one of them.")
            return files[0]
    return None


def _read_yaml(file: Path) -> Any:
    import yaml  # slow to load

    try:
        return yaml.safe_load(read_text(file))
    except (yaml.YAMLError, RecursionError) as error:
        raise FormatError(file, "not valid YAML.") from error


def _data_set(context: ImportContext, folder: Path) -> _DataSet:
    """From the nearest description, which lies above the `labels` folder."""
    steps_up = next((n for n, name in enumerate(folder.parts[::-1], 2) if name == "labels"), 0)
    above = (folder, *folder.parents[:steps_up])
    data = _read_yaml(file) if (file := _description(above, context.files)) else {}
    lists = (parent / name for parent in (*above, folder.parent) for name in _CLASS_LISTS)
    if not data.get("names") and (listed := next(filter(Path.is_file, lists), None)):
        data["names"] = [line.strip() for line in read_text(listed).splitlines()]
    classes = {index: name for index, name in _by_index(data.get("names")).items() if isinstance(name, str)}
    ours = file.parent / "labels" if file and data.get("exported_by") == "eyeline" else None
    return _DataSet(
        classes,
        _by_index(data.get("kpt_names")),
        data.get("kpt_shape"),
        data.get("flip_idx") or [],
        data.get(OURS),
        {},
        ours,
        bool(data.get(_IS_STORED)),
        cache(partial(_has_only_ones, context, folder)),
        cache(partial(_full_score, context, folder)),
    )


def _files_in(context: ImportContext, folder: Path) -> list[Path]:
    return [file for file in context.files if file.parent == folder and file.suffix.lower() not in _YAML]


def _states_in(files: Sequence[Path], count: int) -> Iterator[float]:
    for file in files:
        with suppress(FormatError, ValueError):  # reading that file reports it
            for _, words in read_rows(file, may_be_empty=True):
                yield from numbers(words[7 : 5 + 3 * count : 3])


def _has_only_ones(context: ImportContext, folder: Path, count: int) -> bool:
    """Whether the faces in the folder mark their points with 1 and never with 2."""
    states = set()
    for state in _states_in(_files_in(context, folder), count):
        if state == VISIBLE:
            return False
        states.add(state)
    if HIDDEN in states:
        context.warn(ONES_ARE_VISIBLE)
    return HIDDEN in states


def _full_score(context: ImportContext, folder: Path, count: int) -> float | str:
    try:
        return full_score(_states_in(thinned(sorted(_files_in(context, folder))), count))
    except ValueError as error:
        return str(error)


def _by_index(values: Any) -> dict[int, Any]:
    return dict(enumerate(values) if isinstance(values, list) else values or {})


def _faces(
    context: ImportContext, values: list[float], data_set: _DataSet, width: int, height: int
) -> list[Found]:
    if len(values) < 5:
        raise ValueError(f"there are {len(values)} numbers, and a class and a box need 5")
    kind, rest = int(values[0]), values[5:]
    count, step = data_set.shape or _guessed_shape(len(rest))
    if len(rest) - count * step not in (0, 1, 2):
        raise ValueError(f"there are {len(values)} numbers where {5 + count * step} should be")
    name = data_set.classes.get(kind, str(kind) if kind else "person" if count == 17 else "face")
    names = [str(p) for p in data_set.point_names.get(kind, ()) if isinstance(p, str | int)]
    context.labels.update([name, *names])
    is_usual = (count == 17 and is_person(name)) or (count == 5 and name.strip().lower() == "head")
    has_eyes = count and (tell_eyes(names) or context.landmarks.given or is_usual)
    if not (is_face(name) or has_eyes):
        context.pass_over(f'objects of the class "{name[:30]}"')
        return []
    if any(not -0.5 <= value <= 1.5 for value in values[1:5]):
        raise ValueError("the box is not in shares of the image's width and height")
    box = Box.around(values[1] * width, values[2] * height, values[3] * width, values[4] * height)
    own_box = box.shifted(-_ORIGIN) if is_face(name) else None
    details = _prediction_details(rest[count * step :])
    if not count:
        return [(face_from(None, None, own_box, details), own_box)]
    states = rest[2 : 3 * count : 3] if step == 3 else []
    if has_scores := are_scores(states):
        details["eyes_source"] = SCORED
    full: float | None = None
    if has_scores or (states and VISIBLE not in states and details):
        if isinstance(found := data_set.full_score(count), str):
            raise ValueError(found)
        full = found
    elif states and VISIBLE not in states and not data_set.our_labels and data_set.has_only_ones(count):
        full = 1
    points = [_point(rest[at * step : (at + 1) * step], width, height, full) for at in range(count)]
    if not (layout := data_set.layouts.get(kind)) or len(layout.scheme) != count:
        xy = np.array([point.point if point else (np.nan, np.nan) for point in points])
        if len(names) == count:
            layout = context.landmarks.named(names, xy, mirror=data_set.mirror)
        else:
            layout = context.landmarks.unnamed(xy, mirror=data_set.mirror)
        data_set.layouts[kind] = layout
    eyes = layout.scheme.right_eye + layout.scheme.left_eye
    if not own_box and not any(point for at, point in zip(layout.order, points, strict=True) if at in eyes):
        context.pass_over(f'objects of the class "{name[:30]}" with no eye')
        return []
    return [(layout.face(points, own_box, details), own_box)]


def _prediction_details(ending: list[float]) -> dict[str, Any]:
    """A prediction's row may end with a confidence, a track's id, or both in that order."""
    details: dict[str, Any] = {"eyes_source": SCORED} if ending else {}
    if ending and ending[-1] >= 1 and ending[-1].is_integer():
        details["track_id"] = int(ending.pop())
    if len(ending) > 1 or not all(0 <= value <= 1 for value in ending):
        raise ValueError("the numbers after its points are neither a confidence nor a track's id")
    return details | ({"confidence": ending[0]} if ending else {})


def _guessed_shape(values: int) -> list[int]:
    shapes = [[count, step] for step in (3, 2) for count in (0, *_USUAL_COUNTS)]
    fitting = (shape for ending in (0, 1, 2) for shape in shapes if shape[0] * shape[1] + ending == values)
    if not (shape := next(fitting, None)):
        raise ValueError("its points need a data.yaml, with kpt_shape and kpt_names, above the labels")
    return shape


def _point(values: list[float], width: int, height: int, full: float | None) -> Eye | None:
    """`full` is the full score, or None if the third value is a state."""
    x, y, state = (*values, 2)[:3]
    if full:
        state = state_of_score(state, full)
    if state <= 0 or is_sentinel(x, y):
        return None
    return Eye(x * width - _ORIGIN, y * height - _ORIGIN, state != HIDDEN)


def _row(export: ExportContext, face: Face, width: int, height: int) -> str:
    face, box = export.inside(face, width, height), Box.of(face).shifted(_ORIGIN).within(width, height)
    if not (box.width and box.height):
        export.leave_out("faces outside the image")
        return ""
    if not (face.right_eye and face.left_eye) and box.height < face.size - 1e-6:
        export.note("face boxes cut at the image's edge")

    def shares(x: float, y: float) -> str:
        return f"{x / width:.8f} {y / height:.8f}"

    export.note(
        "faces written without their eyes, which their points do not give", bool(export.loose_eyes(face))
    )
    points = " ".join(
        f"{shares(point.x + _ORIGIN, point.y + _ORIGIN)} {1 + point.visible}" if point else "0 0 0"
        for point in export.landmarks(face)
    )
    return f"0 {shares(*box.centre)} {shares(box.width, box.height)} {points}\n"


def _data_yaml(export: ExportContext, has_test: bool) -> str:
    scheme = export.layer.scheme
    sides = ("train", "val", "test") if has_test else ("train", "val")
    stored = {_IS_STORED: True} if any(SPLIT in item.attributes for item in export.items) else {}
    has_pairs = scheme.mirror != sorted(scheme.mirror)
    export.note(
        "schemes with no mirror pairs, written without flip_idx so that nothing is flipped", not has_pairs
    )
    parts = [
        ({"exported_by": OURS, **stored, **{side: f"images/{side}" for side in sides}}, False),
        ({"kpt_shape": [len(scheme), 3], **({"flip_idx": scheme.mirror} if has_pairs else {})}, None),
        ({"names": {0: "face"}}, False),
        ({"kpt_names": {0: list(scheme.names)}}, None),
    ]
    if not export.has_only_eyes:
        parts.append(({OURS: {"scheme": export.description["scheme"]}}, None))
    import yaml  # slow to load

    return "".join(yaml.safe_dump(part, sort_keys=False, default_flow_style=flow) for part, flow in parts)


def _picture(export: ExportContext, item: ExportedImage, name: str) -> OutputFile:
    """A copy, since trainers repair images in place. Any that they might misread is written upright."""
    file = export.project.root / item.image.path
    suffix = file.suffix.lower()
    if item.image.frame is None and suffix in _COPIED_AS_THEY_ARE and exif_orientation(file) == 1:
        return item.file(name + suffix, file)
    suffix = ".jpg" if item.image.frame is not None or suffix in (".jpg", ".jpeg", ".heic") else ".png"
    return item.file(name + suffix, encoded(export.project.pixels(item.image), suffix))


def _write(export: ExportContext) -> Iterator[OutputFile]:
    stems = {item.image.id: _TO_ESCAPE.sub(r"\1_", export.stem(item)) for item in export.items}
    sides = sides_of(export, lambda item, side: export.out / f"labels/{side}/{stems[item.image.id]}.txt")
    names = {image_id: f"{sides[image_id]}/{stem}" for image_id, stem in stems.items()}
    yield OutputFile("data.yaml", _data_yaml(export, "test" in sides.values()))
    for item, picture in export.rendered(lambda i: _picture(export, i, f"images/{names[i.image.id]}")):
        width, height = export.project.size_of(item.image)
        rows = "".join(_row(export, face, width, height) for face in item.faces)
        yield from (picture, item.file(f"labels/{names[item.image.id]}.txt", rows))


FORMAT = Format(
    "yolo",
    "YOLO pose data set",
    [".txt", *_YAML],
    _recognises,
    _read,
    _write,
    Holds.BOXES | Holds.HIDDEN_EYES | Holds.POINTS | Holds.FRAMES,
    per_image=True,
    has_images=True,
    is_data_set=True,
)

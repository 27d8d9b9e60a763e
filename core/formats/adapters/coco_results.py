"""A COCO results list, which gives each image as a number only."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from eyeline.core.files.folder import is_media
from eyeline.core.formats.annotation_files import FormatError, read_head, read_json
from eyeline.core.formats.import_context import ImportContext

Document = dict[str, Any]

_COCO_NAME = re.compile(r"(?:COCO_[a-z]+20[0-9]{2}_)?(0[0-9]{11})\.\w+")
_OF_A_SET = re.compile(r'"(?:images|categories|licenses|annotations)"\s*:\s*\[')
_ADVICE = "Put the COCO file of its set, which lists the images, beside it."


def with_its_images(context: ImportContext, results: list[Any]) -> Document:
    """The results as a whole COCO file. Raises FormatError unless it is certain what their ids mean."""
    for result in results:
        for key in ("image_id", "category_id"):
            if isinstance(value := result.get(key), float) and value.is_integer():  # from an array of floats
                result[key] = int(value)
    ids = {str(result["image_id"]) for result in results}
    if not (document := _set_nearby(context, ids) or _set_by_names(context, ids, results)):
        raise FormatError(context.file, f"it is a COCO results list, which names no images. {_ADVICE}")
    # The set's marks and attributes are those of its labels.
    images = [{key: image[key] for key in image if key != "attributes"} for image in document["images"]]
    return {"images": images, "categories": document["categories"], "annotations": results}


def _set_nearby(context: ImportContext, ids: set[str]) -> Document | None:
    """The file that has every id: beside the results, or else at the top of the project."""
    for folder in (context.file.parent, context.project.root):
        files = sorted({*folder.glob("*.json"), *folder.glob("annotations/*.json")} - {context.file})
        sets = {file: found for file in files if (found := _set_in(file)) and ids <= _names(found).keys()}
        if not sets:
            continue
        # COCO's own sets have a file of boxes beside that of keypoints.
        file = max(sets, key=lambda file: any(each.get("keypoints") for each in sets[file]["categories"]))
        ours = _names(sets[file])
        for other, theirs in ((other, _names(found)) for other, found in sets.items()):
            if any(ours[key] != theirs[key] for key in ids):
                reason = f"its image ids mean one thing in {file.name}, and another in {other.name}"
                raise FormatError(context.file, f"{reason}. Put it in a folder with only the right one.")
        context.warn(f"its image ids are taken to be those of {file.name}")
        return sets[file]
    return None


def _set_in(file: Path) -> Document | None:
    with suppress(FormatError, KeyError, TypeError, AttributeError):  # it is no COCO file
        if (head := read_head(file)).startswith("{") and _OF_A_SET.search(head):
            document = read_json(file, packed=("keypoints", "face_kpts"))
            found = {"images": document["images"], "categories": [*map(dict, document["categories"])]}
            return found if _names(found) else None
    return None


def _names(document: Document) -> dict[str, str]:
    return {str(image["id"]): image["file_name"] for image in document["images"]}


def _set_by_names(context: ImportContext, ids: set[str], results: list[Any]) -> Document | None:
    """COCO's own images are named after their ids, and some tools give the file's name as the id."""
    names = defaultdict(set)
    for image in context.images:
        if found := _COCO_NAME.fullmatch(image.path.rpartition("/")[2]):
            names[str(int(found[1]))].add(found[0])
    if all(map(is_media, ids)):
        named = {key: key for key in ids}
    elif {len(names[key]) for key in ids & names.keys()} == {1}:
        named = {key: min(names[key], default=key.zfill(12)) for key in ids}
    else:
        return None
    are_people = all(str(result["category_id"]) == "1" and "keypoints" in result for result in results)
    if not are_people:
        reason = "it is a COCO results list, which does not say what its boxes or categories are"
        raise FormatError(context.file, f"{reason}. {_ADVICE}")
    images = [{"id": key, "file_name": name} for key, name in sorted(named.items())]
    return {"images": images, "categories": [{"id": 1, "name": "person"}]}

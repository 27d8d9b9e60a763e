"""Read one of our exports with the field's own reader, and print the points that it finds as JSON.

    python independent_readers.py READER PATH POINT_NAME...

check_exports.py runs this in an environment that holds only that reader, so it imports nothing of ours.
Each face is its image's name and then its points, each [x, y, visible] in the reader's own
coordinates, or null. `visible` is null where the reader has no such notion.
"""

import contextlib
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

NAMES = tuple(sys.argv[3:])


def _named(names, triples):
    eyes = {
        name: [x, y, state == 2] if state else None
        for name, (x, y, state) in zip(names, triples, strict=True)
    }
    return [eyes[name] for name in NAMES]


def _triples(values):
    return list(zip(values[::3], values[1::3], values[2::3], strict=True))


def pycocotools(path):
    import numpy as np
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    coco = COCO(path)
    marked = [a for a in coco.anns.values() if a["num_keypoints"] and not a["iscrowd"]]
    results = [
        {key: a[key] for key in ("image_id", "category_id", "keypoints")} | {"score": 1} for a in marked
    ]
    scoring = COCOeval(coco, coco.loadRes(results), "keypoints")
    scoring.params.kpt_oks_sigmas = np.full(len(NAMES), 0.025)
    for step in (scoring.evaluate, scoring.accumulate, scoring.summarize):
        step()
    assert scoring.stats[0] > 0.999, "the labels do not score full marks against themselves"
    for annotation in coco.anns.values():
        names = coco.cats[annotation["category_id"]]["keypoints"]
        yield (
            coco.imgs[annotation["image_id"]]["file_name"],
            *_named(names, _triples(annotation["keypoints"])),
        )


def labelme(path):
    from labelme import LabelFile
    from labelme.utils import img_data_to_arr

    for file in sorted(Path(path).rglob("*.json")):
        loaded, declared = LabelFile(str(file)), json.loads(file.read_text(encoding="utf-8"))
        image = getattr(loaded, "image_data", None) or loaded.imageData
        assert img_data_to_arr(image).shape[:2] == (declared["imageHeight"], declared["imageWidth"])
        groups = defaultdict(dict)
        for shape in loaded.shapes:
            groups[shape["group_id"]][shape["label"]] = [
                *shape["points"][0],
                not shape["flags"].get("hidden"),
            ]
        for group in groups.values():
            yield declared["imagePath"], *(group.get(name) for name in NAMES)


def _datumaro(path, kind):
    import datumaro

    dataset = datumaro.Dataset.import_from(path, kind)
    labels = dataset.categories()[datumaro.AnnotationType.label]
    for item in dataset:
        yield item, labels, [a for a in item.annotations if a.type == datumaro.AnnotationType.points], dataset


def datumaro_cvat(path):
    """Datumaro has no skeletons, and gives each one's points in order, with their names."""
    for item, labels, points, _ in _datumaro(path, "cvat"):
        for start in range(0, len(points), len(NAMES)):
            face = points[start : start + len(NAMES)]
            assert tuple(labels[point.label].name for point in face) == NAMES
            eyes = [[*p.points, not p.attributes["occluded"]] for p in face]
            yield item.media.path, *eyes


def datumaro_coco(path):
    import datumaro

    for item, _, points, dataset in _datumaro(path, "coco_person_keypoints"):
        for face in sorted(points, key=lambda annotation: annotation.id):
            names = dataset.categories()[datumaro.AnnotationType.points][face.label].labels
            triples = zip(face.points[::2], face.points[1::2], map(int, face.visibility), strict=True)
            yield item.media.path, *_named(names, triples)


def dlib(path):
    """The points are on the stored image, so Pillow turns a dot at each one upright."""
    import dlib
    import numpy as np
    from PIL import Image, ImageOps

    def upright(file, point):
        with Image.open(file) as image:
            assert dlib.load_rgb_image(str(file)).shape[:2] == (image.height, image.width)
            dot = Image.new("L", image.size)
            dot.putpixel((point.x, point.y), 255)
            dot.getexif()[0x0112] = image.getexif().get(0x0112, 1)
        [[y, x]] = np.argwhere(np.asarray(ImageOps.exif_transpose(dot)))
        return [int(x), int(y), None]

    copies = {image.get("file"): image.get("copy_of") for image in ElementTree.parse(path).iter("image")}
    for image in dlib.image_dataset_metadata.load_image_dataset_metadata(path).images:
        for box in image.boxes:
            file, parts = Path(path).parent / image.filename, dict(box.parts.items())
            eyes = [upright(file, parts[name]) for name in sorted(parts)]
            yield copies[image.filename] or image.filename, *eyes


def label_studio(path):
    from label_studio_sdk.converter import Converter
    from label_studio_sdk.label_interface import LabelInterface

    config = Path(path).with_suffix(".config.xml").read_text()
    interface = LabelInterface(config)
    interface.validate()
    for task in json.loads(Path(path).read_text(encoding="utf-8")):
        assert interface.validate_task({"data": task["data"]})
        assert interface.validate_annotation(task["annotations"][0])
        for region in task["annotations"][0]["result"]:
            assert interface.validate_region(region), region
    with tempfile.TemporaryDirectory() as folder:
        Converter(config, folder, download_resources=False).convert(path, folder, "JSON_MIN", is_dir=False)
        tasks = json.loads((Path(folder) / "result.json").read_text(encoding="utf-8"))
    for task in tasks:
        eyes = defaultdict(list)
        for point in task.get("eyes", ()):
            x, y = point["x"] * point["original_width"] / 100, point["y"] * point["original_height"] / 100
            eyes[point["keypointlabels"][0]].append([x, y, None])
        for face in zip(*(eyes[name] for name in NAMES), strict=True):
            yield unquote(task["image"].partition("?d=")[2]), *face


def menpo(path):
    from menpo.io import import_landmark_file

    for file in sorted(Path(path).rglob("*.pts")):
        [points] = import_landmark_file(file).values()
        yield (
            file.name.removesuffix("_1.pts").removesuffix("_2.pts"),
            *([x, y, None] for y, x in points.points),
        )


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        faces = list(globals()[sys.argv[1]](sys.argv[2]))
    print(json.dumps(faces, default=float))

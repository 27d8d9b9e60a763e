"""A user's function and ONNX model in a run, beside the same work in a plain loop.

python benchmarks/own_models.py AFLW2000_FOLDER MODEL.toml

The folder has the set's photos and .mat files, and the model is one ONNX file with one grey channel.
It needs Linux.
"""

import ctypes
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import PIL.Image

from eyeline.core import Face, ImportOptions, Project, import_labels, run_estimator
from eyeline.core.estimators.onnx_session import onnx_session
from eyeline.core.estimators.own.onnx_model.description import read_description

FUNCTION = """
import cv2

def predict(image):
    small = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (224, 224), interpolation=cv2.INTER_AREA)
    return {"x": 9, "y": 9, "size": 9, "confidence": small.mean() / 255}
"""
SET_CHILD_SUBREAPER = 36
LARGE_PHOTOS, LARGE_SIZE = 20, (4000, 3000)


def cpu_seconds():
    """Of this process and all that it started, once they have ended."""
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return sum(os.times()[:4])


def function_loop(project):
    names = {}
    exec(FUNCTION, names)
    for image in project.images():
        names["predict"](np.asarray(PIL.Image.open(project.root / image.path).convert("RGB")))


def onnx_loop(project, description):
    session, labels = onnx_session(str(description.models[0]), 1), project.all_faces(project.layer())
    [port] = session.get_inputs()
    for image in project.images():
        grey = np.asarray(PIL.Image.open(project.root / image.path).convert("L"))
        for face in labels[image.id]:
            crop = cv2.getRectSubPix(grey, (round(face.size),) * 2, face.centre)
            crop = cv2.resize(crop, port.shape[2:], interpolation=cv2.INTER_AREA)
            session.run(None, {port.name: (crop[None, None] / 255 - 0.5).astype(np.float32)})


def measure(title, project, function, model):
    description = read_description(model)
    for name, work in {
        "function, plain loop": lambda: function_loop(project),
        "function, run": lambda: run_estimator(project, function, jobs=1),
        "function, run again": lambda: run_estimator(project, function, jobs=1),
        "ONNX, plain loop": lambda: onnx_loop(project, description),
        "ONNX, run": lambda: run_estimator(project, model, jobs=1),
        "ONNX, run again": lambda: run_estimator(project, model, jobs=1),
    }.items():
        start = cpu_seconds()
        work()
        print(f"{title}: {name}: {cpu_seconds() - start:.2f} s of CPU", flush=True)


def main(source, model):
    cv2.setNumThreads(1)
    ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, ctypes.c_ulong(1))  # a worker's own child is then counted
    with TemporaryDirectory() as scratch:
        (file := Path(scratch, "mine.py")).write_text(FUNCTION)
        photos = sorted(source.rglob("*.jpg"))
        for count in (10, len(photos)):
            (folder := Path(scratch, str(count))).mkdir()
            for photo in photos[:count]:
                shutil.copy(photo, folder)
                shutil.copy(photo.with_suffix(".mat"), folder)
            with Project.open(folder) as project:
                import_labels(project, folder, ImportOptions(format="aflw2000"))
                measure(f"{count} photos", project, f"{file}:predict", model)
        (folder := Path(scratch, "large")).mkdir()
        for photo in photos[:LARGE_PHOTOS]:
            PIL.Image.open(photo).resize(LARGE_SIZE).save(folder / photo.name)
        with Project.open(folder) as project:
            for image in project.images():
                project.add_faces(project.layer(), image, [Face(x=2000, y=1700, size=1500)])
            measure(f"{LARGE_PHOTOS} photos of 12 MP", project, f"{file}:predict", model)


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))

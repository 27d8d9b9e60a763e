import math
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest

from eyeline.core.demo import portrait
from eyeline.core.estimators.batch import OnShow, run_batch, run_estimator
from eyeline.core.estimators.registry import create_estimator
from eyeline.core.estimators.runs import run_for
from eyeline.core.geometry.pixels import to_grey
from eyeline.core.images import load_grey, load_image
from eyeline.core.labelling.teaching.proposers import RunProposer
from eyeline.core.pictures.orientation import as_stored
from eyeline.core.progress import UNWATCHED
from eyeline.core.store.project import Project


def save(file, size, orientation=1, mode="RGB"):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    pixels = as_stored(cv2.resize(portrait()[0], size), orientation)
    PIL.Image.fromarray(pixels).convert(mode).save(file, quality=95, exif=exif)
    return file


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("size", [(640, 800), (643, 800), (640, 804), (647, 807)])
def test_each_reduced_pixel_stands_for_its_own_square(tmp_path, size, orientation):
    file = save(tmp_path / "a.jpg", size, orientation)
    grey, shrink = load_grey(file, lambda *shown: 9 if shown == size else 0)
    assert shrink == 8 or (orientation not in (1, 5) and size != (640, 800))
    height, width = size[1] // shrink, size[0] // shrink
    whole = to_grey(load_image(file))[: height * shrink, : width * shrink]
    assert np.abs(grey - whole.reshape(height, shrink, width, shrink).mean((1, 3))).mean() < 0.6


@pytest.mark.parametrize(
    ("name", "mode", "wanted"), [("a.jpg", "L", 2), ("a.jpg", "CMYK", 2), ("a.png", "RGB", 1)]
)
def test_other_kinds_of_file_come_out_grey_too(tmp_path, name, mode, wanted):
    grey, shrink = load_grey(file := save(tmp_path / name, (400, 500), 6, mode), lambda *_: 3.9)
    whole = cv2.resize(to_grey(load_image(file)), grey.shape[::-1], interpolation=cv2.INTER_AREA)
    assert shrink == wanted and grey.shape == (500 // shrink, 400 // shrink)
    assert cv2.absdiff(grey, whole).mean() < 1


def test_a_large_photo_gives_one_answer_by_every_way_and_in_its_own_pixels(tmp_path):
    file, settings = save(tmp_path / "a.jpg", (2000, 2000), 6), {"preset": "portraits"}
    estimator = create_estimator("eyenet", **settings)
    assert load_grey(file, estimator.most_shrink)[1] > 1

    def propose(project, run, image):
        RunProposer(project, run).renew(run, image, project.pixels, UNWATCHED, lambda: False)

    def show(project, run, image):
        run_estimator(project, run, on_show=OnShow(image, project.pixels, lambda face: None))

    answers = []
    with Project.open(tmp_path) as project:
        for work in (lambda project, run, _: run_batch(project, run), propose, show):
            work(project, run := run_for(project, "eyenet", settings), image := project.images()[0])
            answers += [replace(face, id="") for face in project.faces(run, image)]
            trace = project.trace(run, image)
            project.delete_run(run)
    assert answers == [answers[0]] * 3
    [whole], whole_trace = estimator.estimate(load_image(file))
    for side in ("right", "left"):
        assert math.dist(answers[0].eye(side).point, whole.eye(side).point) < 0.005 * whole.ipd
    assert trace["faces"][0]["x"] == pytest.approx(whole_trace["faces"][0]["x"], abs=0.01 * whole.size)

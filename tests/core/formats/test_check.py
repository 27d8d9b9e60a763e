"""Labels that lie elsewhere than the faces stop an import, and the option that it names mends them."""

import re

import numpy as np
import PIL.Image
import pytest

from eyeline.core.demo import portrait
from eyeline.core.errors import EyelineError
from eyeline.core.formats.checking.verdict import Misplaced
from eyeline.core.geometry.plane import similarity
from eyeline.core.geometry.warp import warp
from eyeline.core.scheme import built_in_scheme

HEADER = "image,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
FIVE = built_in_scheme("five")
VIEWS = (  # the size, and the face's place, roll and size
    ((240, 160), (70, 60), 10, 60),
    ((200, 150), (140, 55), -15, 70),
    ((180, 240), (60, 150), 5, 64),
    ((260, 180), (190, 70), 20, 80),
    ((220, 170), (65, 110), -8, 56),
)


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr("eyeline.core.formats.checking.sample._SECONDS", 60)


def photograph(bench, orientation=1):
    """Gives each photo's name, size and eyes."""
    truth, exif = [], PIL.Image.Exif()
    exif[0x0112] = orientation
    for number, (size, place, roll, face_size) in enumerate(VIEWS):
        pixels, face = portrait(("astronaut", "grace_hopper")[number % 2])
        matrix = similarity(face.centre, place, roll, face_size / face.size)
        stored = np.rot90(warp(pixels, matrix, size), int(orientation == 6))
        PIL.Image.fromarray(stored).save(bench.root / f"{number}.jpg", exif=exif, quality=90)
        truth.append((f"{number}.jpg", np.array(size), np.array(face.transformed(matrix).visible_eyes)))
    bench.project.scan()
    return truth


def sheet(truth, fault=lambda eyes, size: eyes):
    return "\n".join([HEADER, *(",".join([n, *map(str, fault(e, s).ravel())]) for n, s, e in truth)])


def turned(eyes, size):
    return np.column_stack([eyes[:, 1], size[0] - 1 - eyes[:, 0]])


FAULTS = {
    "--swap-eyes": lambda eyes, size: eyes[::-1],
    "--coordinates yx": lambda eyes, size: eyes[:, ::-1],
    "--coordinates yx --swap-eyes": lambda eyes, size: eyes[::-1, ::-1],
    "--coordinates normalised": lambda eyes, size: (eyes + 0.5) / size,
    "--coordinates percent": lambda eyes, size: 100 * (eyes + 0.5) / size,
    "--coordinates y-up": lambda eyes, size: eyes * (1, -1) + (0, size[1] - 1),
    "--coordinates mirrored": lambda eyes, size: eyes[::-1] * (-1, 1) + (size[0] - 1, 0),
    "--coordinates turned-180": lambda eyes, size: size - 1 - eyes,
    "--coordinates turned-270": turned,
    "--coordinates stored": turned,
    "--scale 2": lambda eyes, size: (eyes + 0.5) / 2 - 0.5,
    "--labelled-size 640": lambda eyes, size: (eyes + 0.5) * 640 / size.max() - 0.5,
    "--labelled-size 416x416": lambda eyes, size: (eyes + 0.5) * 416 / size - 0.5,
}


@pytest.mark.parametrize("options", FAULTS)
def test_a_fault_stops_the_import_and_the_named_options_mend_it(bench, command, options):
    truth = photograph(bench, 6 if "stored" in options else 1)
    file = bench.write("labels.csv", sheet(truth, FAULTS[options]))
    code, _, error = command("import", bench.root, file)
    assert code and f"Import them with {options}." in " ".join(error.split()) and not bench.faces("0.jpg")
    assert command("import", bench.root, file, *options.split())[0] == 0
    for name, _, eyes in truth:
        assert bench.eyes(name) == [pytest.approx(eyes.ravel(), abs=0.002)]


def test_labels_can_be_imported_as_they_are_and_a_needless_option_is_named(bench):
    truth = photograph(bench)
    with pytest.raises(Misplaced, match="without --swap-eyes"):
        bench.load("labels.csv", sheet(truth), swap_eyes=True)
    assert bench.load("labels.csv", swap_eyes=True, check=False).added == 5


@pytest.mark.parametrize("order", [[2, 4, 0, 3, 1], [0, 1, 3, 4, 2], [1, 0, 2, 3, 4]])
def test_other_points_are_named_and_a_list_of_names_mends_them(bench, order):
    truth = photograph(bench)
    for name, _, eyes in truth:
        right, left = eyes @ (1, 1j)
        points = (right + left) / 2 + (left - right) * (np.array(FIVE.shape) @ (1, 1j))
        rows = "".join(f"{point.real + 1} {point.imag + 1}\n" for point in points[order])
        bench.write(f"pts/{name[0]}.pts", f"version: 1\nn_points: 5\n{{\n{rows}}}\n")
    with pytest.raises(Misplaced) as stop:
        bench.load("pts", points="five")
    names = re.search(r"--points (\S+)\.", str(stop.value))[1]
    assert names.split(",") == [FIVE.names[at] for at in order] and len(stop.value.sample) == 5
    assert bench.load("pts", points=names).layer.scheme == FIVE
    assert bench.eyes("0.jpg") == [pytest.approx(truth[0][2].ravel(), abs=0.002)]


def test_a_steady_offset_stops_labels_but_not_a_poor_models_predictions(bench):
    lower = sheet(photograph(bench), lambda eyes, size: eyes + np.array([0, 22]))
    with pytest.raises(Misplaced, match="other points"):
        bench.load("labels.csv", lower)
    assert bench.load("labels.csv", as_run=True).added == 5


def test_a_few_bad_rows_and_labels_on_other_subjects_pass(bench):
    truth = photograph(bench)
    some_swapped = [(name, size, eyes[::-1] if name < "2" else eyes) for name, size, eyes in truth]
    assert bench.load("some.csv", sheet(some_swapped)).added == 5
    corner = sheet(truth, lambda eyes, size: size - np.array([[30, 12], [10, 12]]))
    plan = bench.load("corner.csv", corner, layer="others")
    assert plan.added == 5 and "not where eyenet finds" in plan.warnings[0].reason


@pytest.mark.parametrize("roll", ["", "5"])
def test_swapping_gives_a_face_with_a_hidden_eye_the_same_roll(bench, roll):
    rows = f"{HEADER},left_eye_hidden,roll\na.jpg,120,63.5,80,60,1,{roll}\n"
    bench.load("labels.csv", rows, swap_eyes=True)
    [face] = bench.faces()
    assert face.roll == pytest.approx(5, abs=0.01) and not face.right_eye.visible


@pytest.mark.parametrize(
    "options",
    [
        {"coordinates": "polar"},
        {"scale": 0},
        {"labelled_size": "0x4"},
        {"scale": 2, "coordinates": "percent"},
    ],
)
def test_bad_options_are_refused(bench, options):
    with pytest.raises(EyelineError, match=r"must be|Give"):
        bench.load("labels.csv", f"{HEADER}\na.jpg,80,60,120,60\n", **options)

import os
import subprocess
import sys
import textwrap
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from eyeline.core import (
    CLICKED,
    Cancelled,
    Context,
    Edit,
    EyelineError,
    Face,
    FaceChange,
    Progress,
    Project,
    create_estimator,
    run_estimator,
    run_for,
    score_layer,
)
from eyeline.core.estimators.base import scheme_of
from eyeline.core.estimators.batch import pending_images
from eyeline.core.estimators.own.function.answers import read_answer
from eyeline.core.estimators.own.function.used_files import used_files
from eyeline.core.estimators.runs import recipe_of
from eyeline.core.evaluation.studies.plan import plan_study
from eyeline.core.evaluation.studies.running import run_study
from eyeline.core.geometry.conventions import Convention

BLANK = np.zeros((20, 30), np.uint8)


@pytest.fixture
def write(tmp_path):
    """Writes a module, and gives FILE.py:predict."""

    def write(source, name="mine.py"):
        (file := tmp_path / "code" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(source))
        return f"{file}:predict"

    return write


def only_face(value, angles=None):
    [reading] = read_answer(value, angles and Convention.parse(angles), None)
    return reading.answer.face


def label(project, name, *xs):
    faces = [Face.from_eyes((x, 50), (x + 20, 50), eyes_source=CLICKED) for x in xs]
    project.add_faces(project.layer(), project.image(name), faces)
    return faces


def test_it_gets_rgb_and_may_answer_with_numpy_numbers_faces_or_nothing(write):
    estimator = create_estimator(
        write("""
        import numpy as np
        from eyeline.core import Face
        def predict(image):
            image[0, 0] = 1
            box = {"x": np.float32(image.shape[1]), "y": np.array([image.shape[2]]), "size": np.int64(9)}
            return {20: box, 21: None, 22: iter([Face(x=1, y=2, size=3, yaw=4), box])}[len(image)]
        """)
    )
    assert [(f.x, f.y, f.size) for f in estimator.estimate(BLANK).faces] == [(30, 3, 9)]
    assert scheme_of(estimator) is None
    assert estimator.estimate(np.zeros((21, 30, 3), np.uint8)).faces == []
    assert [f.yaw for f in estimator.estimate(np.zeros((22, 60, 3), np.uint8)[:, ::2]).faces] == [4, None]


def test_dicts_hold_boxes_eyes_points_and_attributes():
    for box in ({"left": 0, "top": 0, "right": 20, "bottom": 40}, {"x": 0, "y": 0, "w": 20, "h": 40}):
        face = only_face(box | {"score": 0.5, "age": 30})
        assert (face.centre, face.size, face.confidence, face.attributes) == ((10, 20), 40, 0.5, {"age": 30})
    eyes = {"right_eye_x": 0, "right_eye_y": 0, "left_eye_x": 10, "left_eye_y": 10}
    assert only_face(eyes).roll == 45
    five = only_face(eyes | {"nose_x": 3, "nose_y": 4, "nose_hidden": 1})
    assert five.points.scheme.name == "five" and five.points["nose"] == (3, 4, False)
    xy = [[n, n % 7] for n in range(68)]
    numbered = only_face({f"p{n}_{axis}": xy[n][at] for n in range(68) for at, axis in enumerate("xy")})
    assert numbered.points == only_face({"points": xy}).points and numbered.right_eye.x == 38.5


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([1.0, 2.0, 3.0], "neither a Face nor a dict"),
        ({"heading": 3}, "Its keys are: heading"),
        ({"x": 1, "y": 2, "yaw": 0}, "has no size"),
        ({"yaw": "left"}, "finite number"),
        ({"yaw": 0, "bbox": [1, 2, 3, 4]}, '"bbox" is no column'),
        ({"rotation": [0, 0, 0, 1]}, "--angles"),
    ],
)
def test_an_answer_that_cannot_be_read_says_why(value, message):
    with pytest.raises(EyelineError, match=message):
        only_face(value)


def test_a_convention_applies_to_dicts_rotations_and_faces():
    ours = pytest.approx((30, 20, 10))
    yaw, pitch, roll = Convention.parse("openface").from_ours((30, 20, 10))
    named = {"yaw": yaw, "pitch": pitch, "roll": roll}
    matrix = {"rotation": list(Convention.parse("matrix").from_ours((30, 20, 10)))}
    for value, angles in (
        (named, "openface"),
        (Face(x=1, y=1, size=1, **named), "openface"),
        (matrix, "matrix"),
    ):
        face = only_face(value, angles)
        assert (face.yaw, face.pitch, face.roll) == ours


def test_angles_alone_go_on_the_only_label_earn_no_other_score_and_follow_it(project, write):
    [old], _ = label(project, "a.png", 100), label(project, "b.png", 50, 200)
    choice = write("def predict(image): return {'roll': 3}")
    run = run_estimator(project, choice, jobs=1)
    [face] = project.faces(run, project.image("a.png"))
    assert (face.centre, face.roll, face.right_eye) == (old.centre, 3, None)
    assert "2 labelled faces" in project.marks(run, project.image("b.png")).error
    assert project.faces(run, project.image("sub/c.png"))[0].size == 256
    figures = score_layer(project, run)
    assert (figures.roll.mae, figures.eyes.count, figures.precision, figures.f1) == (3, 0, None, None)
    assert [image.path for image in pending_images(project, run)] == ["b.png"]
    moved = FaceChange(
        project.layer().id, project.image("a.png").id, old, old.with_eye("left", old.left_eye._replace(x=150))
    )
    project.apply(Edit("move", [moved]))
    assert [image.path for image in pending_images(project, run)] == ["a.png", "b.png"]


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ("1 / 0", 'mine.py", line 6, in predict'),
        ("sys.exit(3)", "SystemExit: 3"),
        ("os._exit(7)", "exit code 7"),
        ("return object()", "holds a object"),
    ],
)
def test_a_fault_costs_only_its_image(photos, write, command, fault, told):
    choice = write(f"""
        import os, sys
        def predict(image):
            print("chatter"); os.write(1, b"more")
            if len(image) == 400:
                {fault}
            return dict(x=5, y=5, size=len(image))
        """)
    status, out, errors = command("estimate", photos, "--estimator", choice, "--jobs", "1")
    assert status == 0 and [line.split(",")[0] for line in out.splitlines()] == [
        "image",
        "a.png",
        "sub/c.png",
    ]
    assert "Skipped b.png" in errors and told in errors and "host.py" not in errors


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ("def other(image): pass", {}, 'no function "predict". It defines: other'),
        ("import absent", {}, "(?s)No module named 'absent'.*mine.py\", line 1"),
        ("def predict(:", {}, "SyntaxError"),
        ("import os; os._exit(2)", {}, "ended while loading"),
        ("predict = print", {"python": "/nowhere/python"}, "neither a program"),
        ("predict = print", {"angles": "sideways"}, "not part of an angle convention"),
    ],
)
def test_a_function_that_cannot_be_loaded_leaves_no_run(project, write, source, settings, message):
    with pytest.raises(EyelineError, match=message):
        run_for(project, write(source), settings)
    assert len(project.layers()) == 1


def test_an_edit_to_a_sibling_makes_a_new_run_despite_cached_bytecode(project, write, tmp_path):
    choice = write("from helper import SIZE\ndef predict(image): return dict(x=1, y=1, size=SIZE)")
    helper, runs = tmp_path / "code" / "helper.py", []
    for size in (1, 2, 2):
        helper.write_text(f"SIZE = {size}")
        os.utime(helper, (1000, 1000))
        runs.append(run_estimator(project, choice, images=project.images()[:1]))
        assert project.faces(runs[-1], project.images()[0])[0].size == size
        subprocess.run([sys.executable, "-m", "py_compile", helper], check=True)
    assert [run.name for run in runs] == ["mine.predict", "mine.predict 2", "mine.predict 2"]


def test_the_files_that_count_are_its_imports_and_weights_but_not_its_logs(write):
    for name in ("pack/__init__.py", "pack/deep.py", "unused.py", "models/w.pt", "calls.log"):
        write("", name)
    write("from . import deep", "pack/net.py")
    file = Path(
        write("import os, pack.net\nW = HERE / 'models' / 'w.pt'\nLOG = 'calls.log'").rpartition(":")[0]
    )
    used = {each.relative_to(file.parent).as_posix() for each in used_files(file)}
    assert used == {"pack/__init__.py", "pack/net.py", "pack/deep.py", "models/w.pt"}


def test_it_runs_in_a_python_that_has_no_eyeline(write, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "other"], check=True)
    [packages] = (tmp_path / "other").rglob("site-packages")
    for part in Path(np.__file__).parent.parent.glob("numpy*"):
        (packages / part.name).symlink_to(part)
    choice = write("""
        import importlib.util, sys
        def predict(image):
            return dict(yaw=1, prefix=sys.prefix, has_eyeline=bool(importlib.util.find_spec("eyeline")))
        """)
    [face] = create_estimator(choice, python=tmp_path / "other").estimate(BLANK).faces
    assert face.attributes == {"prefix": str(tmp_path / "other"), "has_eyeline": False}


def test_a_function_that_hangs_can_be_cancelled(write):
    estimator, progress = (
        create_estimator(write("import time\ndef predict(image): time.sleep(99)")),
        Progress(),
    )
    progress.cancel()
    with pytest.raises(Cancelled):
        estimator.estimate(BLANK, Context(progress=progress))


def test_closures_are_told_apart_by_their_values_and_need_not_be_picklable(project):
    def sized(size):
        return lambda image: {"x": 1, "y": 1, "size": size}

    first, again, other = (run_estimator(project, sized(size), jobs=1) for size in (5, 5, 6))
    assert first == again and (first.name, other.name) == ("lambda", "lambda 2")
    lock = threading.Lock()
    held = run_estimator(project, lambda image: Face(x=1, y=1, size=7 + lock.locked()))
    assert [project.faces(run, project.images()[2])[0].size for run in (first, other, held)] == [5, 6, 7]


def test_flipped_angles_stop_with_the_option_that_mends_them(posed, write, command):
    with Project.open(posed) as project:
        poses = {
            int(project.pixels(image).astype(int).ravel() @ np.arange(64 * 64)): (f.yaw, f.pitch, f.roll)
            for image in project.images()
            for f in project.faces(project.layer(), image)
        }
    choice = write(f"""
        import numpy as np
        def predict(image):
            yaw, pitch, roll = {poses}[int(image[..., 0].astype(int).ravel() @ np.arange(64 * 64))]
            return dict(yaw=-yaw, pitch=pitch, roll=roll)
        """)
    for arguments in (["evaluate"], ["study", "--vary", "revision=1"]):
        status, _, errors = command(*arguments, posed, "--estimator", choice, "--jobs", "1")
        assert status == 1 and "--angles=eyeline,-yaw" in errors
    assert command("evaluate", posed, "--estimator", choice, "--angles=eyeline,-yaw", "--jobs", "1")[0] == 0
    with Project.open(posed) as project:
        [_, run] = project.layers()
        assert score_layer(project, run).yaw.mae == pytest.approx(0)


def test_a_study_takes_a_callable(project):
    label(project, "a.png", 100)
    study = plan_study(lambda image: {"roll": 0}, "spin", "0,30")
    result = run_study(project, study, jobs=1)
    assert [trial.figures.roll.mae for trial in result.trials] == pytest.approx([0, 30])
    assert result.trials[0].measures["recall"] is None
    assert result.basis.startswith("lambda on 1 ")


LEVEL_EYES = {"right_eye_x": 40, "right_eye_y": 50, "left_eye_x": 60, "left_eye_y": 50}


@pytest.mark.parametrize("angles", [None, "aflw2000", "-roll"])
def test_a_pose_keeps_its_own_roll_beside_two_eyes(project, angles):
    expected = pytest.approx(Convention.parse(angles or "eyeline").to_ours([40, 20, 10]))
    row = LEVEL_EYES | {"yaw": 40, "pitch": 20, "roll": 10}
    for value in (row, Face.from_eyes((40, 50), (60, 50), yaw=40, pitch=20).with_roll(10)):
        face = only_face(value, angles)
        assert (face.yaw, face.pitch, face.roll) == expected
    image = project.image("a.png")
    run = run_estimator(project, lambda _: row, {"angles": angles or "eyeline"}, [image], jobs=1)
    assert [(face.yaw, face.pitch, face.roll) for face in project.faces(run, image)] == [expected]


def test_a_lone_roll_that_the_eyes_overrule_is_noted():
    face = only_face(LEVEL_EYES | {"roll": 10})
    assert face.roll == 0 and "eyes give its roll" in face.note


def test_a_dict_is_read_as_a_row_of_our_csv_is():
    face = only_face(LEVEL_EYES | {"x": 50, "y": 70, "size": 90, "ignored": "0", "left_eye_hidden": "0"})
    assert (face.x, face.y, face.size, face.ignored, face.left_eye.visible) == (50, 70, 90, False, True)
    x, y, z, w = Convention.parse("xyzw").from_ours([30, 10, 5])
    face = only_face({"qw": w, "qx": x, "qy": y, "qz": z}, "wxyz")
    assert (face.yaw, face.pitch, face.roll) == pytest.approx((30, 10, 5))


@pytest.mark.parametrize(
    "row", [{"x1": 0.2, "y1": 0.2, "x2": 0.9, "y2": 1}, {"points": [[0.4, 0.5], [0.6, 0.5]]}]
)
def test_places_in_shares_of_the_image_are_refused(row):
    with pytest.raises(EyelineError, match="shares of the image"):
        only_face(row)


def test_the_label_stands_in_for_the_angles_that_an_answer_lacks(project):
    yaw, pitch, roll = Convention.parse("aflw2000").to_ours([50, 30, 20])
    image, posed = project.image("a.png"), Face(x=50, y=50, size=40, yaw=yaw, pitch=pitch, roll=roll)
    project.add_faces(project.layer(), image, [posed])
    run = run_estimator(project, lambda _: {"yaw": 50}, {"angles": "aflw2000"}, [image], jobs=1)
    assert [(face.yaw, face.pitch) for face in project.faces(run, image)] == [(pytest.approx(yaw), None)]
    project.apply(Edit("Tilt", [FaceChange(project.layer().id, image.id, posed, replace(posed, pitch=0))]))
    assert pending_images(project, run, [image]) == [image]


def test_its_time_is_that_of_the_call_alone(project, write):
    source = """
        import time
        def predict(image):
            now = time.perf_counter()
            time.perf_counter = lambda: now + 1000
    """
    results = []
    run_estimator(project, write(source), images=project.images()[:1], jobs=1, on_stored=results.extend)
    assert [result.seconds for result in results] == [pytest.approx(1000, rel=0.05)]


def test_a_change_to_a_file_that_it_read_makes_a_new_run_and_its_own_log_does_not(project, write):
    source = """
        import json, pathlib
        here = pathlib.Path(__file__).parent
        name = json.loads((here / "config.json").read_text())["weights"]
        def predict(image):
            log = here / "log.txt"
            log.write_text(log.read_text() + "call ")
            return {"x": float((here / name).read_text()), "y": 9, "size": 9}
    """
    for name, text in (("log.txt", ""), ("a", "1"), ("b", "2"), ("config.json", '{"weights": "a"}')):
        write(text, name)
    choice = write(source)

    def outcome():
        run = run_estimator(project, choice, jobs=1)
        return run.name, {face.x for faces in project.all_faces(run).values() for face in faces}

    assert outcome() == outcome() == ("mine.predict", {1})
    write('{"weights": "b"}', "config.json")
    assert outcome() == ("mine.predict 2", {2})
    write("3", "b")
    with pytest.raises(EyelineError, match="another version"):
        recipe_of(project, project.layer("mine.predict 2"))
    assert outcome() == outcome() == ("mine.predict 3", {3})


def test_a_model_whose_name_is_put_together_counts_among_its_files(write):
    write("", "net-small.onnx")
    file = Path(write('size = "small"; load(f"net-{size}.onnx")').removesuffix(":predict"))
    assert [each.name for each in used_files(file)] == ["net-small.onnx"]

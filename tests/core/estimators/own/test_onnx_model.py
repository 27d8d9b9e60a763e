import shutil
from dataclasses import replace

import numpy as np
import pytest

from eyeline.core import (
    CLICKED,
    Context,
    EyelineError,
    Face,
    Points,
    built_in_scheme,
    create_estimator,
    run_estimator,
    run_for,
    score_layer,
)
from eyeline.core.estimators.base import scheme_of
from eyeline.core.estimators.batch import pending_images
from eyeline.core.estimators.own.onnx_model.crops import crop_of
from eyeline.core.estimators.own.onnx_model.description import ModelSettings, read_description
from eyeline.core.estimators.recipes import Recipe
from eyeline.core.estimators.shared_settings import share_settings
from eyeline.core.geometry.conventions import Convention

IBUG = built_in_scheme("ibug68")
SHAPE = np.array(IBUG.shape) - np.min(IBUG.shape, axis=0)
SHARES = SHAPE / SHAPE.max(axis=0)
LABEL = Face(points=Points.of(IBUG, (100, 60) + SHARES * (80, 100)), eyes_source=CLICKED)
COLOUR = np.full((256, 400, 3), (10, 20, 40), np.uint8)


@pytest.fixture
def describe(tmp_path):
    def write(text, model='"model.onnx"'):
        (file := tmp_path / "models" / "mine.toml").write_text(
            f"model = {model}\n" + text.replace("; ", "\n")
        )
        return file

    return write


def answer(file, image=COLOUR, label=LABEL):
    [face] = create_estimator(file).estimate(image, Context(faces=[label])).faces
    return face


def pose(face):
    return pytest.approx((face.yaw, face.pitch, face.roll), abs=1e-3)


@pytest.mark.parametrize("shape", [(1, 3, 16, 16), ("batch", 16, 16, 3)])
def test_channels_and_scaling_reach_the_model_in_either_layout(onnx_model, describe, shape):
    onnx_model(shape=shape)
    assert pose(answer(describe('pose = "means"; std = 1'))) == (10, 20, 40)
    assert pose(answer(describe('pose = "means"; channels = "bgr"; mean = [0, 4, 2]; std = 2'))) == (20, 8, 4)


def test_the_crop_is_the_points_box_scaled_and_shifted(onnx_model, describe):
    onnx_model(shape=(1, 3, "height", "width"))
    y, x = np.mgrid[:256, :256]
    ramps = np.dstack([x, y, (abs(y - 110) < 50) * 100]).astype(np.uint8)
    face = answer(describe('pose = "means"; std = [2, 2, 1]; size = 100; scale = 2; shift = [0.1, 0]'), ramps)
    assert (face.yaw, face.pitch, face.roll) == pytest.approx((150 / 2, 110 / 2, 50), abs=1)


def test_a_turned_head_with_only_two_eyes_gets_as_large_a_crop_as_a_frontal_one():
    frontal, turned = (
        crop_of(
            COLOUR,
            Face.from_eyes((200 - half, 90), (200 + half, 90), yaw=yaw),
            ModelSettings(),
            (64, 64),
            False,
        )
        for half, yaw in ((20, 0), (10, 60))
    )
    assert turned.matrix[1, 1] == pytest.approx(frontal.matrix[1, 1], rel=0.1)


def test_quaternions_bins_and_several_models(onnx_model, describe):
    for name, yaw in (("a.onnx", 10), ("b.onnx", 30)):
        sign = 1 if yaw == 10 else -1  # the same rotation either way
        quaternion = sign * np.array([Convention.parse("opentrack").from_ours((yaw, 0, 0))])
        onnx_model(name, q=quaternion, y=[[0, 0, 50]], p=[[0, 50, 0]], r=[[50, 50, 0]], all=[[yaw, 1, 2]])
    both = '["a.onnx", "b.onnx"]'
    assert pose(answer(describe('pose = "q"; angles = "opentrack"', both))) == (20, 0, 0)
    assert pose(answer(describe('pose = "all"', both))) == (20, 1, 2)
    assert pose(answer(describe('pose = ["y", "p", "r"]; bins = [-10, 10]', both))) == (10, 0, -5)


def test_an_upright_crop_s_answer_is_turned_back_and_earns_no_roll_from_a_label(
    project, onnx_model, describe
):
    onnx_model(angles=[[3, 0, 5]])
    face = answer(
        file := describe('pose = "angles"; upright = true'), label=Face(x=99, y=99, size=50, roll=70)
    )
    assert (face.yaw, face.roll) == (3, None) and "roll is left out" in face.note
    image = project.pixels(project.images()[0])
    [found] = create_estimator("eyenet").estimate(image).faces
    [face] = create_estimator(file, crops="eyenet").estimate(image).faces
    assert face.roll == pytest.approx(found.roll + 5, abs=2)


def test_a_model_of_pose_and_points_keeps_its_own_roll(onnx_model, describe):
    onnx_model(angles=[[30, 10, 12]], flat=[SHARES.ravel()])
    face = answer(describe('pose = "angles"; points = "flat"'))
    assert pose(face) == (30, 10, 12) and face.visible_eyes


def test_a_mean_and_std_for_values_up_to_1_are_refused(onnx_model, describe):
    onnx_model()
    with pytest.raises(EyelineError, match="by 255"):
        answer(describe('pose = "means"; mean = [0.485, 0.456, 0.406]; std = [0.229, 0.224, 0.225]'))


def test_among_several_estimators_a_model_keeps_its_file_and_its_angles(onnx_model, describe):
    onnx_model()
    stated, settings = str(describe('pose = "means"; angles = "aflw2000"')), {"angles": "-yaw"}
    assert share_settings([stated, "a.py:f"], settings) == {stated: {}, "a.py:f": settings}
    assert share_settings([stated], settings) == {stated: settings}
    assert share_settings([stated, "learned"], {"model": "m"}) == {stated: {}, "learned": {"model": "m"}}
    with pytest.raises(EyelineError, match="keeps the angles"):
        share_settings([stated, "eyenet"], settings)


def test_points_come_back_in_the_image_and_earn_no_detection_score(project, onnx_model, describe):
    heatmaps = np.zeros((1, 68, 10, 8))
    heatmaps[0, np.arange(68), np.arange(68) // 8, np.arange(68) % 8] = 1
    onnx_model(flat=[(2 * SHARES - 1).ravel()], heatmaps=heatmaps)
    crop = "scale = 1; square = false; "
    assert answer(describe(crop + 'points = "heatmaps"')).points[9].point == pytest.approx((115, 75))
    file = describe(crop + 'points = "flat"; range = [-1, 1]')
    assert scheme_of(create_estimator(file)) == IBUG
    project.add_faces(project.layer(), project.image("a.png"), [LABEL])
    figures = score_layer(project, run := run_estimator(project, file, jobs=1))
    assert figures.points.nme == pytest.approx(0, abs=1e-5) and figures.borrowed and figures.f1 is None
    assert run.name == "mine" and pending_images(project, run) == []


def test_a_pose_model_takes_no_eyes_from_the_label_and_can_crop_eyenet_s_faces(project, onnx_model, describe):
    onnx_model(angles=[[1, 2, 3]])
    face = answer(file := describe('pose = "angles"; angles = "eyeline"'))
    assert (face.centre, face.right_eye, face.points) == (LABEL.centre, None, None)
    run = run_estimator(project, file, {"crops": "eyenet"}, jobs=1)
    assert [[f.yaw for f in project.faces(run, image)] for image in project.images()] == [[1], [1], []]


def test_crops_from_labels_need_labels(project, onnx_model, describe):
    onnx_model()
    with pytest.raises(EyelineError, match="crops=eyenet"):
        run_for(project, describe('pose = "means"'))


def test_angles_on_the_command_line_reach_a_compared_model_and_override_its_file(
    project, onnx_model, describe, command
):
    onnx_model(angles=[[10, 0, 0]])
    project.add_faces(project.layer(), project.image("a.png"), [LABEL])
    file = describe('pose = "angles"; angles = "eyeline"')
    arguments = "--layer", "truth", "--compare", file, "--angles=-yaw", "--jobs", "1"
    assert command("evaluate", project.root, *arguments)[0] == 0
    assert project.faces(project.layers()[1], project.image("a.png"))[0].yaw == -10


def test_an_edit_to_either_file_makes_a_new_run(project, onnx_model, describe):
    project.add_faces(project.layer(), project.image("a.png"), [LABEL])
    names = []
    for yaw, scale in ((1, 1), (1, 1), (2, 1), (2, 2)):
        onnx_model(angles=[[yaw, 0, 0]])
        names.append(run_for(project, describe(f'pose = "angles"; scale = {scale}')).name)
    assert names == ["mine", "mine", "mine 2", "mine 3"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('pose = "means"; chanels = "bgr"', 'no key "chanels". Did you mean "channels"'),
        ("[crop]; scale = 2", r"the table \[crop\]"),
        ("pose = ", "not valid TOML"),
        ("", "pose or points must name an output"),
        ('pose = "out"', r'no output "out".*takes image \(1 × 3 × 16 × 16\) and gives means \(1 × 3\)'),
        ('pose = "means"; size = 32', "size is 32 × 32"),
        ('pose = "means"; channels = "grey"', "channels is grey"),
        ('pose = "means"; mean = [1, 2]', "one for each channel"),
        ('pose = "means"; std = 0', "std cannot be 0"),
        ('pose = "four"', "pose has the shape 1 × 4"),
        ('points = "means"', "points has the shape 1 × 3"),
        ('points = "four"; scheme = "five"', "for 5 points"),
    ],
)
def test_a_wrong_description_is_explained(project, onnx_model, describe, text, message):
    onnx_model(four=[[0, 0, 0, 1]])
    with pytest.raises(EyelineError, match=f"mine.toml.*{message}"):
        run_for(project, describe(text))
    assert len(project.layers()) == 1


def test_a_missing_damaged_or_undescribed_model_is_explained(onnx_model, describe):
    onnx_model().write_bytes(b"no model")
    for file, message in (("absent.onnx", "does not exist"), ("model.onnx", "not an ONNX model")):
        with pytest.raises(EyelineError, match=message):
            create_estimator(describe('pose = "means"', f'"{file}"'))
    with pytest.raises(EyelineError, match="needs a TOML file"):
        create_estimator(onnx_model())


def test_a_description_reads_back_as_it_was_written(onnx_model, describe):
    onnx_model()
    settings = replace(ModelSettings(), shift=(0, -0.08), square=False, pose="a,b,c", mean=(1, 2.5, 3))
    written = read_description(file := describe(""))._replace(settings=settings)
    file.write_text(written.as_toml())
    assert read_description(file) == written


def test_a_recipe_takes_its_files_where_they_cannot_be_seen(onnx_model, describe):
    model = onnx_model(angles=[[7, 0, 0]])
    recipe = Recipe.of(describe('pose = "angles"', f"'{model}'"), {}).with_copies()
    shutil.rmtree(model.parent)
    assert recipe.build().estimate(COLOUR, Context(faces=[LABEL])).faces[0].yaw == 7

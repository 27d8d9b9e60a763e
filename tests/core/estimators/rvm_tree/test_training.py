import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from eyeline.core.demo import portrait
from eyeline.core.errors import Cancelled, EyelineError
from eyeline.core.estimators.registry import create_estimator
from eyeline.core.estimators.rvm_tree.features import CROP_SIDE, CropBox, crop_of, features_of
from eyeline.core.estimators.rvm_tree.model_file import load_model, save_model
from eyeline.core.estimators.rvm_tree.people import people_of
from eyeline.core.estimators.rvm_tree.samples import Labelled, cut_samples, pose_labels
from eyeline.core.estimators.rvm_tree.settings import Settings, settings_from
from eyeline.core.estimators.rvm_tree.training import train
from eyeline.core.evaluation.studies.cross_validation import STUDIES, cross_validate
from eyeline.core.evaluation.studies.folds import FoldPlan, plan_folds
from eyeline.core.face import CENTRE_BELOW_EYES, Face
from eyeline.core.geometry.plane import offset
from eyeline.core.progress import Progress
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image

QUICK = Settings(boxes="labels", cells=4, directions=8, min_faces=20, copies=0)


@pytest.fixture
def labels(posed):
    with Project.open(posed) as project:
        yield pose_labels(project, project.layer()), project.pixels


@pytest.fixture
def model(labels, tmp_path):
    tree = train(*labels, replace(QUICK, depth=2)).tree
    save_model(tree, tmp_path / "model")
    return tree, tmp_path / "model"


def listed(count, people=8):
    faces = (Face(x=0, y=0, size=9, yaw=0, pitch=0, person=f"{n % people}") for n in range(count))
    return [Labelled(Image(n, f"{n}.png"), face) for n, face in enumerate(faces)]


def test_the_grid_holds_mean_intensities_at_zero_mean_and_unit_variance():
    crop = np.random.default_rng(0).integers(0, 256, (CROP_SIDE, CROP_SIDE), np.uint8)
    vector = features_of(crop, Settings(features="grid"))
    assert (len(vector), vector.mean(), vector.std()) == pytest.approx((225, 0, 1), abs=1e-4)
    means = crop.reshape(3, CROP_SIDE // 3, 3, -1).mean(axis=(1, 3)).ravel()
    assert np.corrcoef(features_of(crop, Settings(features="grid", grid=3)), means)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("given", [{}, {"features": "grid"}, {"preset": "paper"}])
def test_flat_crops_train_a_model_that_answers_the_mean(labels, given):
    flat = np.full((64, 64), 90, np.uint8)
    settings = settings_from({**given, "boxes": "labels", "cells": 3, "mirror": False, "depth": 1})
    tree = train(labels[0], lambda image: flat, settings).tree
    [step] = tree.path(features_of(crop_of(flat, CropBox(32, 32, 56, 0)), settings))
    assert step.answer[0] == pytest.approx(np.mean([face.yaw for _, face in labels[0]]), abs=0.01)
    assert step.deviations[0] > 20


def test_the_root_splits_in_two_and_deeper_nodes_by_the_branching_factor(labels):
    tree = train(*labels, replace(QUICK, min_faces=10, overlap=1)).tree
    assert [node.place.parent for node in tree.nodes] == [-1, 0, 1, 1, 1, 0, 5, 5, 5]
    leaves = [node.place for node, level in zip(tree.nodes, tree.levels, strict=True) if level == 2]
    assert [place.low for place in leaves[1:]] == [place.high for place in leaves[:-1]]
    assert sum(place.faces for place in leaves) > 2 * 120, "mirrored, and overlapping"
    for image, face in labels[0][:20]:
        steps = tree.path(features_of(crop_of(labels[1](image), CropBox.of_estimate(face)), tree.settings))
        leaf, yaw = tree.nodes[steps[2].node].place, steps[1].answer[0]
        assert leaf.low <= np.clip(yaw, leaves[0].low, leaves[-1].high) <= leaf.high


@pytest.mark.parametrize("change", [{"depth": 1}, {"min_faces": 500}])
def test_depth_one_or_too_few_faces_for_a_child_leave_a_single_machine(labels, change):
    assert len(train(*labels, replace(QUICK, **change)).tree.nodes) == 1


def test_one_yaw_for_every_face_leaves_a_single_machine(labels):
    same = [Labelled(image, replace(face, yaw=0.0)) for image, face in labels[0]]
    assert len(train(same, labels[1], QUICK).tree.nodes) == 1


def test_a_scored_crop_is_never_turned_by_its_own_label(labels):
    samples = cut_samples(*labels, replace(QUICK, copies=2))
    remaining = samples.angles[samples.is_scored, 2]
    assert len(remaining) == 120
    assert np.abs(remaining).max() <= 15 and np.abs(remaining).mean() == pytest.approx(7.5, abs=1.5)
    image, face = labels[0][0]
    assert (samples.crops[0] == crop_of(labels[1](image), CropBox.of_label(face))).all()


def test_where_the_eyes_lie_in_a_perturbed_crop_says_nothing_of_the_roll():
    face = Face.from_eyes((10, 20), (30, 20))
    for seed in range(3):
        box = CropBox.of_label(face, seed)
        assert box.roll != 0
        assert offset(box[:2], box.roll, down=-CENTRE_BELOW_EYES * box.size) == pytest.approx((20, 20))


def test_training_can_crop_where_the_detector_does():
    pixels, face = portrait("astronaut")
    pixels = pixels[:220, :330]
    known, unseen = replace(face, yaw=0, pitch=0), Face(x=40, y=40, size=40, yaw=0, pitch=0)
    faces = [Labelled(Image(n, f"{n}.png"), known if n else unseen) for n in range(21)]
    alone = cut_samples(faces, lambda image: pixels, replace(QUICK, boxes="detector"))
    [found] = create_estimator("eyenet").estimate(pixels).faces
    assert (alone.crops == crop_of(pixels, CropBox.of_estimate(found))).all() and len(alone.crops) == 20
    assert alone.angles[0, 2] == pytest.approx(face.roll - found.roll) and "1 of 21" in alone.notes[0]
    both = cut_samples(faces, lambda image: pixels, replace(QUICK, boxes="both"))
    assert (len(both.crops), both.is_scored.sum()) == (41, 21)


def test_progress_rises_to_one_and_can_stop_the_work(labels):
    shares = []
    train(*labels, QUICK, Progress(lambda done, total: shares.append(done / total)))
    assert np.diff(shares).min() > -1e-9 and shares[-1] == pytest.approx(1)

    progress = Progress(lambda done, total: done > total / 2 and progress.cancel())
    with pytest.raises(Cancelled):
        train(*labels, QUICK, progress)


def test_an_unreadable_image_is_left_out_with_a_note(labels, posed):
    (posed / labels[0][0].image.path).write_text("not a picture")
    trained = train(*labels, replace(QUICK, depth=1))
    assert "119 faces" in trained.summary and "p0_000.png" in trained.notes[0]


def test_a_saved_model_answers_exactly_as_it_did(model, labels):
    tree, file = model
    features = features_of(labels[1](labels[0][0].image)[:CROP_SIDE, :CROP_SIDE], tree.settings)
    for saved, trained in zip(load_model(file).path(features), tree.path(features), strict=True):
        assert (saved.answer == trained.answer).all() and (saved.deviations == trained.deviations).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "needs a newer Eyeline"),
        ({"0.weights": np.array([{}], object)}, "damaged.*pickle"),
        ({"0.weights": np.zeros((1, 2))}, "damaged: the weights of node 0"),
        ({"1.noise": np.full(3, np.nan)}, "damaged: the noise of node 1"),
        ({"settings": json.dumps({"cells": 7})}, "damaged: the matrix"),
        ({"settings": json.dumps({"kernel": "round"})}, "damaged: kernel must be"),
        ({"places": [[-1, 0, 1, 9], [1, 0, 1, 9]]}, "do not form a tree"),
    ],
)
def test_a_model_with_wrong_contents_is_refused(model, tmp_path, change, message):
    with np.load(model[1]) as arrays:
        np.savez(tmp_path / "wrong.npz", **{**arrays, **change})
    with pytest.raises(EyelineError, match=message):
        load_model(tmp_path / "wrong.npz")


def test_a_damaged_file_or_another_kind_is_refused(model, tmp_path):
    whole, middle = (
        model[1].read_bytes(),
        zipfile.ZipFile(model[1]).getinfo("0.matrix.npy").header_offset + 300,
    )
    np.savez(tmp_path / "other.npz", weights=[1])
    cases = {
        b"": "not a model for rvm-tree",
        whole[: len(whole) // 2]: "cut off",
        whole[:middle] + bytes(20) + whole[middle + 20 :]: "damaged",
        (tmp_path / "other.npz").read_bytes(): "not a model for rvm-tree",
    }
    for number, (data, message) in enumerate(cases.items()):
        (tmp_path / str(number)).write_bytes(data)
        with pytest.raises(EyelineError, match=message):
            load_model(tmp_path / str(number))


def test_folds_keep_people_apart_and_test_every_face_once():
    folds = plan_folds(listed(100), FoldPlan())
    assert sorted(np.concatenate([test for _, test in folds.splits])) == list(range(100))
    assert len(folds.splits) == 4
    for training, test in folds.splits:
        assert not set(training % 8) & set(test % 8)


@pytest.mark.parametrize(
    ("plan", "sizes"),
    [
        (FoldPlan(split="75/25"), [(150, 50)]),
        (FoldPlan(split="25/75"), [(50, 150)]),
        (FoldPlan(shuffled=True, chunk=80, folds=2), [(40, 40), (40, 40), (60, 60), (60, 60)]),
    ],
)
def test_the_papers_splits_and_chunks(plan, sizes):
    assert [(len(a), len(b)) for a, b in plan_folds(listed(200), plan).splits] == sizes


def test_people_come_from_a_column_a_folder_a_pattern_or_a_video():
    face = Face(x=0, y=0, size=9)
    images = [Image(1, "a/x1_7.png"), Image(2, "a/x2_7.png"), Image(3, "b/x1_8.png")]
    stills = [Labelled(image, replace(face, person=name)) for image, name in zip(images, "pqq", strict=True)]
    assert people_of(stills).groups.tolist() == [0, 1, 1]
    assert people_of(stills, "folder").groups.tolist() == [0, 0, 1]
    assert people_of(stills, "pattern", r"x(\d)_\d").groups.tolist() == [0, 1, 0]
    frames = people_of([Labelled(Image(n, f"{n // 2}.mp4", n % 2), face) for n in range(4)])
    assert (frames.groups.tolist(), frames.unknown) == ([0, 0, 1, 1], 0)


def test_unknown_people_and_shuffling_are_said():
    nobody = [Labelled(image, replace(face, person="")) for image, face in listed(40)]
    assert "unknown for 40 of 40" in plan_folds(nobody, FoldPlan()).notes[0]
    assert "both sides" in plan_folds(listed(40), FoldPlan(shuffled=True)).notes[0]


@pytest.mark.parametrize(
    ("faces", "plan", "message"),
    [
        (listed(20), FoldPlan(), "at least 27 faces .* 7 more"),
        (listed(60, people=3), FoldPlan(), "needs 4 people or videos, and the labels have 3"),
        (listed(60), FoldPlan(pattern="("), "not a regular expression"),
        (listed(60), FoldPlan(pattern="z"), "matches no file name"),
        (listed(60), FoldPlan(chunk=5), "at least 27"),
    ],
)
def test_a_plan_that_cannot_work_says_why(faces, plan, message):
    with pytest.raises(EyelineError, match=message):
        plan_folds(faces, plan)


def test_cross_validation_beats_the_mean_pose_on_new_people(labels):
    baseline, single, tree = cross_validate("single", *labels, QUICK, FoldPlan()).trials
    assert len(tree.figures.errors) == 120 and single.measures["nodes"] == 1 < tree.measures["nodes"]
    for angle in ("yaw", "pitch", "roll"):
        assert tree.figures.of(angle)["mae"] < 0.7 * baseline.figures.of(angle)["mae"]


def test_labels_without_meaning_cannot_be_learnt(labels):
    yaws = np.random.default_rng(0).uniform(-50, 50, 120).tolist()
    noise = [Labelled(i, replace(f, yaw=yaw, roll=None)) for (i, f), yaw in zip(labels[0], yaws, strict=True)]
    baseline, _, tree = cross_validate(
        "single", noise, labels[1], replace(QUICK, copies=1), FoldPlan()
    ).trials
    assert tree.figures.of("yaw")["mae"] > 0.9 * baseline.figures.of("yaw")["mae"]
    assert tree.figures.of("roll") == {}


@pytest.mark.parametrize("name", list(STUDIES)[1:])
def test_each_study_varies_its_setting(labels, name):
    settings = replace(QUICK, features="grid", grid=6, mirror=False, min_faces=10)
    settings = settings if name in ("depth", "branching") else replace(settings, depth=1)
    rows = cross_validate(name, *labels, settings, FoldPlan(split="75/25")).trials
    assert len({row.figures.of("yaw")["mae"] for row in rows}) >= min(3, len(rows))
    if name in ("depth", "branching"):
        assert rows[0].measures["nodes"] < rows[1].measures["nodes"] < rows[2].measures["nodes"]


def test_the_papers_preset_cuts_one_crop_a_face_and_splits_the_root_at_zero(posed):
    settings = settings_from({"preset": "paper", "min_faces": 10, "depth": 2})
    with Project.open(posed) as project:
        lopsided = [each for each in pose_labels(project, project.layer()) if each.face.yaw > -20]
        assert len(cut_samples(lopsided, project.pixels, settings).crops) == len(lopsided)
        _, left, right = train(lopsided, project.pixels, settings).tree.nodes
    assert left.place.high == 0 == right.place.low


def test_cross_validation_counts_profiles_and_leaves_out_their_pitch_and_roll(posed):
    with Project.open(posed) as project:
        faces = pose_labels(project, project.layer())
        faces[:7] = [Labelled(image, replace(face, yaw=75.0)) for image, face in faces[:7]]
        settings = Settings(boxes="labels", copies=0, depth=1, cells=3)
        result = cross_validate("single", faces, project.pixels, settings, FoldPlan())
    assert [len(result.trials[-1].figures.sizes(angle)) for angle in ("yaw", "pitch", "roll")] == [
        120,
        113,
        113,
    ]
    assert "Left out: the roll and pitch of 7 faces beyond 60° of yaw." in result.notes

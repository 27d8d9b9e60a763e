import os
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from eyeline.core import CLICKED, Face, Layer, Result, backups_of, read_scene, score_faces
from eyeline.core.face import Eye
from eyeline.core.labelling import clicks, editing, pose
from eyeline.core.labelling.points import placing
from eyeline.core.labelling.proposals import accepted
from eyeline.core.labelling.review.disagreement import gaps_between
from eyeline.core.points import HIDDEN, Points
from eyeline.core.scheme import EYES, FIVE
from eyeline.core.store import project as project_module

FOUND = Face.from_eyes((100, 50), (140, 50), yaw=10, pitch=5, confidence=0.9)


@pytest.fixture
def scene(project):
    """Reads the first image's scene. A run has found one face there, which is proposed unless `blind`."""
    image = project.images()[0]
    run = project.add_layer(Layer(name="found", is_run=True, estimator="eyenet"))
    project.store_results(run, [Result(image, [FOUND])])
    return lambda blind=False, **more: read_scene(
        project, image, project.layer(), *([] if blind else [run, run]), **more
    )


@pytest.mark.parametrize(
    ("x", "blind", "source"),
    [(101, False, "accepted:eyenet+edited"), (101, True, "clicked"), (300, False, "clicked")],
)
def test_a_click_is_assisted_only_over_eyes_that_are_on_show(project, scene, x, blind, source):
    project.apply(editing.add_face(scene(blind), clicks.face_from_clicks((x, 51), (x + 40, 50))))
    assert [str(label.eyes_source) for label in scene().labels] == [source]


def test_an_estimate_says_which_way_is_up():
    a, b = (100, 50), (100, 90)
    assert not clicks.oriented_face(a, b, 0, [])[1]
    face, is_known = clicks.oriented_face(a, b, 0, [Face.from_eyes(b, a)])
    assert is_known and face.roll == -90


def test_changing_a_proposal_accepts_it(project, scene):
    moved = clicks.shifted(FOUND, "left", (2, 0))
    project.apply(editing.change_face(scene(), "nudge", FOUND, moved))
    [label] = scene().labels
    assert (label.left_eye.x, str(label.eyes_source), scene().proposals) == (
        142,
        "accepted:eyenet+edited",
        [],
    )
    assert not editing.change_face(scene(), "nudge", label, label).changes


def test_a_rejected_proposal_is_not_shown_as_an_estimate_until_the_image_is_done(project, scene):
    project.apply(editing.reject_proposals(scene(), [FOUND]))
    assert not scene().faces
    project.apply(editing.finish_image(scene(), accept=True))
    assert scene().marks.done and not scene().labels and len(scene().estimates) == 1


def test_a_deleted_face_is_not_proposed_again(project, scene):
    project.apply(editing.finish_image(scene(), accept=True))
    [label] = scene().labels
    assert (str(label.eyes_source), label.yaw) == ("accepted:eyenet", None)
    project.apply(editing.delete_face(scene(), label))
    project.apply(editing.scene_edit(scene(), "undone", marks=scene().marks._replace(done=False)))
    assert not scene().faces


def test_a_done_image_has_only_the_proposals_that_were_asked_for(project, scene):
    project.apply(editing.finish_image(scene()))
    missed = Face.from_eyes((300, 50), (340, 50))
    assert (scene().proposals, scene(asked_for=[missed]).proposals) == ([], [missed])


@pytest.mark.parametrize(("blind", "source"), [(False, "accepted:eyenet+edited"), (True, "clicked")])
def test_a_pose_set_beside_an_estimate_is_assisted(project, scene, blind, source):
    label = Face.from_eyes((101, 50), (141, 50), eyes_source=CLICKED)
    project.apply(editing.add_face(scene(blind=True), label))
    face = pose.posed_face(scene(blind), None)
    posed = pose.with_angles_in(scene(blind), face, {"yaw": 20})
    assert (posed.id, posed.yaw, str(posed.pose_source)) == (label.id, 20, source)


def test_a_label_from_an_estimate_has_its_pose_and_an_id_of_its_own(scene):
    label = pose.label_from(scene(), *pose.estimated_pose(scene(), FOUND))
    assert (label.yaw, label.pitch, str(label.pose_source)) == (10, 5, "accepted:eyenet")
    assert label.id != FOUND.id


def test_a_label_from_an_estimate_has_only_the_points_of_its_layer(scene):
    five = Face(
        points=Points.of(FIVE, [(100, 50), (140, 50), (120, 70), (105, 90), (135, 90)]), yaw=3, pitch=0
    )
    label = pose.label_from(scene(), five, "eyenet")
    assert (label.points, label.visible_eyes) == (None, five.visible_eyes)


def test_long_work_is_backed_up_at_the_start_and_then_now_and_again(project, monkeypatch):
    counts = []
    for now in (1, 2, 1 + project_module.BACKUP_SECONDS):
        monkeypatch.setattr(project_module, "time", SimpleNamespace(monotonic=lambda now=now: now))
        project.add_faces(project.layer(), project.images()[0], [replace(FOUND, id=f"{now}")])
        for backup in backups_of(project.file):  # file times can be too coarse to show the edit
            os.utime(backup.file, (0, 0))
        project.back_up_if_due()
        counts.append(len(backups_of(project.file)))
    assert counts == [1, 1, 2]


def test_a_profile_stays_the_same_way_up_with_its_pose_and_without():
    eyes = {"right_eye": Eye(100, 50, visible=False), "left_eye": Eye(102, 46)}
    profile = Face(**eyes, x=101, y=67, size=100, own_box=True, roll=-50, yaw=80, pitch=50)
    assert abs(profile.tilt) < 2
    label = accepted(profile, "eyenet")
    posed = pose.with_pose_of(label, profile, "eyenet")
    assert not label.has_pose and (posed.roll, posed.yaw, posed.pitch) == (-50, 80, 50)
    for face in (label, posed, pose.without_pose(posed)):
        np.testing.assert_allclose(face.corners, profile.corners)
    assert clicks.shifted(label, "right", (1, 1)).roll == label.roll
    assert score_faces([[label]], [[profile]]).assisted.roll.mae == pytest.approx(0)
    for one, other in ((label, profile), (profile, label)):
        assert gaps_between([[one]], [[other]], [True], EYES)[0][2] == pytest.approx(0)
    assert accepted(Face(x=9, y=9, size=9, yaw=80, pitch=0), "eyenet").roll is None


@pytest.mark.parametrize("own_box", [False, True])
def test_the_roll_follows_eyes_behind_dark_glasses(own_box):
    points = Points.of(FIVE, [(100, 50), (120, 50), (115, 70), (105, 85), (118, 85)], HIDDEN)
    face = Face(points=points, x=110, y=60, size=80, own_box=own_box)
    assert clicks.shifted(face, "left", (0, 20)).roll == pytest.approx(45)
    assert placing.with_points_moved(face, FIVE, [1], (0, 20)).roll == pytest.approx(45)

"""An upright profile can have a roll of -67° and a pitch of 58°."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyeline.core import Evaluation, ExportOptions, Eye, Face, Layer, export_layer, score_faces
from eyeline.core.estimators.sweep.parameters import SweepParameters
from eyeline.core.estimators.sweep.replay import Replay
from eyeline.core.evaluation.scoring import pair_faces
from eyeline.core.evaluation.suspects import Reason
from eyeline.core.formats.adapters.crops import crop_transform
from eyeline.core.geometry.plane import transform_point, turn_of
from eyeline.core.geometry.rotations import angles_of, axes_in_image, geodesic, rotation_of
from eyeline.core.reporting import basis
from eyeline.core.reporting.face_list import FaceList, ImageIndex
from eyeline.core.store.records import Image
from eyeline.core.strokes import strokes_of


def seen(pose, left=0.0, up=0.0, forward=0.0):
    """A point of a head of size 100 whose eyes' midpoint is at (150, 120)."""
    return tuple(((150, 120) + 100 * np.array([left, up, forward]) @ axes_in_image(*pose)).tolist())


def head(pose):
    """Marked by its two eyes alone."""
    return Face.from_eyes(seen(pose, -0.195), seen(pose, 0.195), yaw=pose[1], pitch=pose[2])


def in_aflw(pitch, yaw, roll):
    roll, yaw, pitch = angles_of(Rotation.from_euler("XYZ", [-pitch, -yaw, -roll], degrees=True))
    return Face(x=0, y=0, size=50, roll=roll, yaw=yaw, pitch=pitch)


def evaluated(truths, *runs):
    layers = [Layer(name=str(n)) for n in range(len(runs))]
    tables = [pair_faces([[f] for f in truths], [[f] for f in run]) for run in runs]
    return Evaluation(Layer(name="truth"), layers, tables)


@pytest.mark.parametrize("pose", [(-67, 79, 58), (67, -79, 58), (170, 82, -172), (0, 72, 0)])
def test_it_is_boxed_and_cropped_upright_from_nose_to_ear_and_brow_to_chin(pose):
    face, options = head(pose), ExportOptions()
    x, y = axes_in_image(*pose)[1]
    assert face.tilt == pytest.approx(math.degrees(math.atan2(x, -y))) == pytest.approx(0, abs=10)
    assert face.box.size == pytest.approx(100, rel=0.5)
    assert max(y for _, y in strokes_of(face).outline[:5]) < face.box.centre[1]  # the roof is on top
    matrix = crop_transform(replace(face, own_box=True, size=100, **centre_for(face, 100)), options)
    assert turn_of(matrix) == pytest.approx(-face.tilt)
    for up, forward in ((-0.25, 0.2), (0, -0.7), (0.45, -0.1), (-0.7, 0)):
        assert all(0 < v < options.crop_size for v in transform_point(matrix, seen(pose, 0, up, forward)))
    [subject] = Replay(np.zeros((300, 300), np.uint8), SweepParameters()).subjects([face])
    assert subject.square.roll == 0


def centre_for(face, size):
    """Below the eyes along the roll, where an import puts it."""
    turn = math.radians(face.roll)
    return {"x": 150 - 0.19 * size * math.sin(turn), "y": 120 + 0.19 * size * math.cos(turn)}


def test_other_faces_and_drawn_boxes_stay_as_they_are():
    face = head((20, 45, 30))
    assert face.box == (face.centre, face.size, face.roll)
    drawn = replace(head((-67, 79, 58)), own_box=True, x=170, y=140, size=90, left_eye=Eye(151, 117, False))
    assert drawn.box[:2] == ((170, 140), 90)
    tilts = [head((0, yaw, 30)).tilt for yaw in np.arange(45, 65, 0.1)]
    assert np.abs(np.diff(tilts)).max() < 0.5


def test_straightening_leaves_an_upright_profile_as_it_is(project, tmp_path):
    project.add_faces(project.layer(), project.image("a.png"), [head((-57.5, 79, 58))])
    export_layer(project, "straightened", tmp_path / "out")
    assert (tmp_path / "out" / "a.png").read_bytes() == (project.root / "a.png").read_bytes()


def test_it_ranks_by_its_geodesic_is_counted_and_is_no_suspect():
    truths, estimates = [head((-67, 79, 58)), head((0, 0, 0))], [head((-6, 78, -1)), head((0, 15, 0))]
    evaluation = evaluated(truths, estimates, estimates)
    faces = FaceList(evaluation, ImageIndex([Image(0, "profile"), Image(1, "frontal")]))
    assert [(str(faces.image(n)), faces.caption(n)[:3]) for n in (0, 1)] == [
        ("frontal", "15."),
        ("profile", "11."),
    ]
    figures = evaluation.figures()
    assert (figures.roll.mae, figures.roll.within, figures.pitch.mae, figures.yaw.mae) == (0, 1, 0, 8)
    assert (figures.left_out.profiles, figures.rotation.aflw_count, figures.f1_within_9) == (1, 2, 1)
    assert "the roll and pitch of 1 face beyond 60° of yaw" in basis.basis(evaluation)
    assert not evaluation.suspects.any()
    half_turned = [head((-12, 55, 9))]
    assert not evaluated([head((0, 55, 0))], half_turned, half_turned).suspects.any()
    nodding = [head((-107, 79, 58))]
    assert evaluated(truths[:1], nodding, nodding).suspects.tolist() == [Reason.POSE_DIFFERS]


def test_aflw2000_figures_keep_profiles_and_leave_out_angles_beyond_99():
    poses = [(10, 80, 5), (-98, -75, 98), (10, 95, 5), (10, 89, 5), (15, -43, -102)]
    truths = [[in_aflw(*pose)] for pose in poses]
    rotation = score_faces(truths, [[in_aflw(p + 1, y + 2, r - 3)] for p, y, r in poses]).rotation
    assert (rotation.count, rotation.aflw_count) == (5, 4)
    assert (rotation.aflw_pitch_mae, rotation.aflw_yaw_mae, rotation.aflw_roll_mae) == pytest.approx(
        (1, 2, 3)
    )


def test_the_geodesic_is_scipys():
    a, b = np.random.default_rng(0).uniform(-180, 180, (2, 200, 3))
    assert geodesic(a, b) == pytest.approx(np.degrees((rotation_of(a).inv() * rotation_of(b)).magnitude()))

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Slerp

from eyeline import core
from eyeline.core.geometry.plane import offset
from eyeline.core.geometry.rotations import angles_of, geodesic, rotation_of
from eyeline.core.labelling.tracks.interpolating import interpolate_again


def head(roll=0.0, at=100, **details):
    return core.Face.from_eyes(offset((at, 50), roll, -10), offset((at, 50), roll, 10), **details)


def label(project, frame, face):
    project.add_faces(project.layer(), project.images()[frame], [replace(face, eyes_source=core.CLICKED)])


def mark(project, frame, **marks):
    change = core.MarksChange(
        project.layer().id, project.images()[frame].id, core.Marks(), core.Marks(**marks)
    )
    project.apply(core.Edit("mark", [change]))


def labels_at(project, frame):
    return project.faces(project.layer(), project.images()[frame])


@pytest.fixture
def run(filmed, add_run):
    return add_run(filmed, "run", lambda *_: [head(yaw=5, pitch=6, confidence=0.8), head(at=300)])


def test_a_stretch_is_accepted_around_what_is_decided(filmed, run, tracks_of, add_run, unconfirm):
    frames, other = filmed.images(), add_run(filmed, "other", lambda *_: [head(at=102), head(at=302)])
    label(filmed, 11, head(at=103, person="Ann"))
    mark(filmed, 12, rejected=filmed.faces(run, frames[12])[0].id)
    mark(filmed, 13, rejected=filmed.faces(other, frames[13])[0].id)
    mark(filmed, 14, rejected=filmed.faces(other, frames[14])[1].id)
    mark(filmed, 15, done=True)
    unconfirm(filmed, filmed.layer(), [frames[16]])
    label(filmed, 17, head(at=600, person="Ann"))
    before = filmed.all_faces(filmed.layer())
    made = core.accept_track(filmed, tracks_of(), tracks_of(run), "track 1", 10, 18)
    filmed.apply(made.edit)
    assert made.edit.image_ids == {frames[n].id for n in (10, 14, 18)}
    assert sum(made.left_out.values()) == 6 and "2 rejected" in made.summary()
    [new] = labels_at(filmed, 10)
    assert (new.person, new.is_assisted, new.has_pose, new.confidence) == ("Ann", True, False, None)
    assert not core.accept_track(filmed, tracks_of(), tracks_of(run), "track 1", 10, 18).edit.changes
    filmed.apply(made.edit.inverted())
    assert filmed.all_faces(filmed.layer()) == before


def test_an_accepted_track_takes_no_other_persons_name_and_keeps_its_own(filmed, run, tracks_of):
    label(filmed, 80, head(at=300, person="track 1"))
    for stretch in ((0, 4), (20, 24)):
        filmed.apply(
            core.accept_track(filmed, tracks_of(), tracks_of(run), "track 1", *stretch, with_pose=True).edit
        )
    for [face] in (labels_at(filmed, 0), labels_at(filmed, 20)):
        assert (face.person, face.yaw, str(face.pose_source)) == ("track 2", 5, "accepted:run")


def test_a_track_that_lies_on_two_people_is_refused(filmed, run, tracks_of):
    label(filmed, 0, head(person="Ann"))
    label(filmed, 80, head(person="Bob"))
    with pytest.raises(core.EyelineError, match='"Ann" and of "Bob"'):
        core.accept_track(filmed, tracks_of(), tracks_of(run), "track 1")
    assert '"Bob"' in core.accept_track(filmed, tracks_of(), tracks_of(run), "track 1", 50).outcome


def test_passing_in_front_of_a_labelled_person_does_not_take_their_name(filmed, tracks_of, add_run):
    run = add_run(filmed, "passer", lambda image, _: [head(at=4 * image.frame)])
    for frame in range(0, 90, 5):
        label(filmed, frame, head(person="Ann"))
    assert 'as "track 1"' in core.accept_track(filmed, tracks_of(), tracks_of(run), "track 1").outcome


@pytest.mark.parametrize("has_eyes", [True, False])
@pytest.mark.parametrize(
    "keys",
    [
        ((0, -50, 30), (80, 50, 30)),
        ((170, 10, 0), (-170, 30, 20)),
        ((0, 80, 0), (0, 100, 0)),
        ((-67, 79, 58), (5, 70, 0)),
    ],
)
@pytest.mark.filterwarnings("ignore:Gimbal lock")
def test_pose_follows_the_shortest_turn(filmed, tracks_of, keys, has_eyes):
    truth = angles_of(Slerp([0, 10], rotation_of(keys))(range(11)))
    truth[[0, 10]] = keys
    for frame, (roll, yaw, pitch) in enumerate(truth):
        roll = 0 if keys[1][1] == 100 else roll
        pose = {"yaw": yaw, "pitch": pitch, "pose_source": core.CLICKED} if frame in (0, 10) else {}
        box = core.Face(x=9, y=9, size=9, person="Ann", roll=roll if pose else None, **pose)
        label(filmed, frame, head(roll, person="Ann", **pose) if has_eyes else box)
    filmed.apply(core.interpolate_pose(filmed, tracks_of(), "Ann").edit)
    faces = [labels_at(filmed, frame)[0] for frame in range(11)]
    assert geodesic(np.array([(f.roll, f.yaw, f.pitch) for f in faces]), truth).max() < 1e-4
    assert max(abs(face.pitch) for face in faces) < 90
    assert tracks_of().faces["pose_assisted"].tolist() == [False] + [True] * 9 + [False]


def test_interpolation_keeps_eyes_other_poses_and_other_people(filmed, run, tracks_of):
    for frame, yaw in ((2, 0), (12, 40)):
        label(filmed, frame, head(yaw=yaw, pitch=0))
    label(filmed, 5, head(yaw=77))
    for name in ("track 1", "track 2"):
        filmed.apply(core.accept_track(filmed, tracks_of(), tracks_of(run), name, 0, 14).edit)
    [tilted] = [face for face in labels_at(filmed, 7) if face.x < 200]
    turned = head(20, id=tilted.id, person="track 1")
    filmed.apply(
        core.Edit("tilt", [core.FaceChange(filmed.layer().id, filmed.images()[7].id, tilted, turned)])
    )
    made = core.interpolate_pose(filmed, tracks_of(), "track 1")
    filmed.apply(made.edit)
    assert "in 8 labels" in made.summary() and "1 with part of a pose" in made.summary()
    face, other = sorted(labels_at(filmed, 7), key=lambda face: face.x)
    assert (face.roll, face.yaw, face.pitch, other.yaw) == pytest.approx((20, 20, 0, None))
    key = labels_at(filmed, 12)[1]
    assert key.yaw == 40
    filmed.apply(core.Edit("delete", [core.FaceChange(filmed.layer().id, filmed.images()[12].id, key, None)]))
    filmed.apply(interpolate_again(filmed, tracks_of(), key, 12))
    assert not any(face.has_pose or face.pose_source for face in labels_at(filmed, 7))


def test_two_people_under_one_name_are_not_interpolated(filmed, tracks_of):
    for frame, at in ((0, 100), (3, 100), (3, 300), (9, 100)):
        label(filmed, frame, head(at=at, person="Ann", yaw=0, pitch=0))
    with pytest.raises(core.EyelineError, match="in frame 3"):
        core.interpolate_pose(filmed, tracks_of(), "Ann")


def test_an_accepted_profile_gets_the_whole_interpolated_pose(filmed, tracks_of):
    eyes = {"right_eye": core.Eye(100, 50, visible=False), "left_eye": core.Eye(102, 46)}
    unposed = core.Face(**eyes, x=101, y=67, size=100, own_box=True, roll=0, person="Ann")
    for frame in (0, 2):
        label(filmed, frame, replace(unposed, id=str(frame), roll=-40, yaw=65, pitch=43))
    accepted = replace(unposed, eyes_source=core.Source.parse("accepted:eyenet"))
    filmed.add_faces(filmed.layer(), filmed.images()[1], [accepted])
    filmed.apply(core.interpolate_pose(filmed, tracks_of(), "Ann").edit)
    [between] = labels_at(filmed, 1)
    assert (between.roll, between.yaw, between.pitch) == pytest.approx((-40, 65, 43))

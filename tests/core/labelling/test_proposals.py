from eyeline.core.face import Eye, Face
from eyeline.core.labelling import clicks
from eyeline.core.labelling.proposals import accepted, blind_sample, open_proposals
from eyeline.core.store.records import Marks


def face_at(x, **details):
    return Face.from_eyes((x, 50), (x + 20, 50), **details)


def test_a_label_hides_only_its_own_proposal_even_beside_a_close_neighbour():
    first, second = face_at(10), face_at(45)
    assert open_proposals([face_at(11)], Marks(), [first, second]) == [second]
    assert open_proposals([accepted(first, "e")], Marks(), [first, second]) == [second]
    assert open_proposals([], Marks(done=True), [first, second]) == []


def test_an_accepted_face_stays_assisted_however_it_is_edited():
    label = accepted(face_at(10, yaw=5, confidence=0.9), "eyenet")
    edited = clicks.turned_over(clicks.with_eye_at(label, "left", (33, 52)))
    assert str(edited.eyes_source) == "accepted:eyenet+edited"
    assert edited.is_assisted


def test_accepting_stores_no_pose_that_nobody_has_seen():
    label = accepted(face_at(10, yaw=5, pitch=2), "eyenet")
    assert (label.yaw, label.pitch, label.pose_source) == (None, None, None)


def test_accepting_stores_no_openness_of_the_eyes():
    proposal = face_at(10, attributes={"left_eye_open": 0.4, "glasses": True})
    assert accepted(proposal, "eyenet").attributes == {"glasses": True}


def test_a_second_blind_sample_adds_other_images(project):
    for expected in (2, 3):
        layer, edit = blind_sample(project, 2, seed=1)
        project.apply(edit)
        assert sum(marks.flagged for marks in project.all_marks(layer).values()) == expected


def test_a_profile_that_looks_left_shows_its_left_eye():
    assert clicks.face_from_box((50, 50), 40, (40, 45)).left_eye == Eye(40, 45)
    assert clicks.face_from_box((50, 50), 40, (40, 55), upright_roll=180).right_eye == Eye(40, 55)

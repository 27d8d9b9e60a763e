import json
from dataclasses import replace

import numpy as np
import pytest

from eyeline import core
from eyeline.core.errors import Outdated
from eyeline.core.face import CLICKED, Eye, Face, Origin, Source, geodesic_between

ACCEPTED = Source(Origin.ACCEPTED, "eyenet")
FIVE = core.built_in_scheme("five")


def face(x=100, left=(0, 0), **details):
    """Its eyes are 100 px apart, so a pixel is a percent."""
    return Face.from_eyes((x, 100), (x + 100 + left[0], 100 + left[1]), **{"eyes_source": CLICKED, **details})


def five(nose=(150, 150)):
    points = core.Points.of(FIVE, [(100, 100), (200, 100), nose, (110, 200), (190, 200)])
    return Face(points=points, eyes_source=CLICKED)


class Pair:
    """The layers truth and ana on a.png, merged into `into`."""

    def __init__(self, project, into):
        self.project, self.into, self.image = project, into, project.image("a.png")
        self.history = core.History(project.apply)
        project.add_layer(core.Layer(name="ana"))

    def label(self, name, *faces, done=False):
        """In place of what the layer has."""
        layer = self.project.find_layer(name) or self.project.add_layer(core.Layer(name=name))
        key, marks = (layer.id, self.image.id), self.project.marks(layer, self.image)
        changes = [core.FaceChange(*key, old, None) for old in self.project.faces(layer, self.image)]
        self.project.apply(
            core.Edit("clear", [*changes, core.MarksChange(*key, marks, marks._replace(done=done))])
        )
        self.project.add_faces(layer, self.image, faces)

    def merge(self, mine="truth", theirs="ana"):
        self.merging = core.LayerMerge(self.project, mine, theirs, self.into)
        if (plan := self.merging.plan()).edit.changes:
            self.history.apply(plan.edit)
        self.plan = plan
        return [each.text for each in plan.disagreements]

    def decide(self, choice):
        self.history.apply(self.merging.decide(self.plan.disagreements[:1], choice))

    @property
    def result(self):
        return self.project.faces(self.project.layer(self.into), self.image)

    @property
    def is_done(self):
        return self.project.marks(self.project.layer(self.into), self.image).done

    @property
    def is_settled(self):
        return (self.merge(), self.plan.edit.changes) == ([], [])


@pytest.fixture(params=["merged", "truth"])
def pair(project, request):
    return Pair(project, request.param)


@pytest.fixture
def apart(project):
    return Pair(project, "merged")


def test_an_agreement_becomes_the_mean_with_what_only_one_labelled(pair):
    pair.label("truth", face(note="dark", attributes={"age": 30.0}))
    pair.label("ana", face(left=(4, 2), yaw=10, pitch=5, pose_source=CLICKED, person="Eileen"), done=True)
    assert pair.merge() == []
    [merged] = pair.result
    assert (merged.visible_eyes, merged.eyes_source) == (((100, 100), (202, 101)), CLICKED)
    assert (merged.yaw, merged.person, merged.note, merged.attributes) == (10, "Eileen", "dark", {"age": 30})
    assert pair.is_done
    assert pair.is_settled


@pytest.mark.parametrize(
    ("mine", "theirs", "text", "has_mean"),
    [
        (face(), face(left=(0, 6)), "the left eye is 6.0 px apart, or 6.0% of the eye distance", True),
        (face(), face().with_eye("left", Eye(200, 100, False)), "the left eye is hidden only in ana", False),
        (face(), face().with_eye("right", None), "the right eye is marked only in truth", False),
        (face(), face().with_sides_swapped(), "the eyes are swapped, so one face is upside down", False),
        (face(yaw=10, pitch=0), face(yaw=18, pitch=0), "the pose is 8.0° apart", True),
        (face(yaw=10), face(yaw=-10, pitch=0), "the yaw is 20.0° apart", True),
        (face(), face(ignored=True), "the face is ignored only in ana", False),
        (face(person="A"), face(person="B"), 'the person is "A" in truth and "B" in ana', False),
        (
            face(attributes={"age": 20}),
            face(attributes={"age": 30}),
            "age is 20 in truth and 30 in ana",
            True,
        ),
        (
            face(attributes={"g": True}),
            face(attributes={"g": False}),
            "g is on in truth and off in ana",
            False,
        ),
        (five(), five((150, 162)), "nose is 12.0 px apart, or 12.0% of the eye distance", True),
        (five((np.nan, 0)), five(), "nose is marked only in ana", False),
        (Face(x=150, y=150, size=256), Face(x=180, y=150, size=256), "the box is 30.0 px apart", True),
        (
            Face(x=99, y=99, size=80, roll=175),
            Face(x=99, y=99, size=80, roll=-175),
            "the roll is 10.0°",
            True,
        ),
    ],
)
@pytest.mark.parametrize("choice", ["mine", "theirs"])
def test_each_kind_of_disagreement_is_found_and_settled(pair, mine, theirs, text, has_mean, choice):
    pair.label("truth", mine)
    pair.label("ana", theirs, done=True)
    [found] = pair.merge()
    assert found.startswith(text)
    assert ("mean" in pair.plan.disagreements[0].choices, pair.is_done) == (has_mean, False)
    pair.decide(choice)
    wanted = mine if choice == "mine" else theirs
    assert pair.result == [replace(wanted, pitch=pair.result[0].pitch)]
    assert pair.is_done
    assert pair.is_settled


def test_an_image_that_one_person_never_looked_at_is_no_disagreement(pair):
    pair.label("ana", only := face(), done=True)
    assert (pair.merge(), pair.plan.unopposed, pair.result, pair.is_done) == ([], 1, [only], True)
    assert pair.is_settled


@pytest.mark.parametrize(("choice", "count"), [("mine", 0), ("theirs", 1)])
def test_a_face_that_one_person_passed_over_is_one(pair, choice, count):
    pair.label("truth", done=True)
    pair.label("ana", face())
    assert pair.merge() == ["only ana has this face"]
    with pytest.raises(core.EyelineError, match="no choice"):
        pair.decide("mean")
    pair.decide(choice)
    assert len(pair.result) == count
    assert pair.is_settled


def test_two_neighbours_can_both_be_kept(pair):
    pair.label("truth", first := face())
    pair.label("ana", second := face(x=260))
    assert len(pair.merge()) == 1
    pair.decide("both")
    assert pair.result == [first, second]
    assert pair.is_settled


def test_the_worst_comes_first_and_it_can_be_left_and_undone(pair):
    pair.label("truth", *(face(x) for x in (0, 1000, 2000, 3000, 4000)))
    pair.label("ana", face(0, (7, 0)), face(1000, (20, 0)), face(2000).with_sides_swapped(), face(4000))
    before = pair.project.all_faces(pair.project.layer()), pair.project.layers()
    texts = pair.merge()
    assert [text[:22] for text in texts] == [
        *(
            "only truth has this fa",
            "the eyes are swapped, ",
            "the left eye is 20.0 p",
            "the left eye is 7.0 px",
        )
    ]
    pair.decide("mine")
    with pytest.raises(Outdated):
        pair.decide("theirs")
    assert pair.merge() == texts[1:]
    pair.history.undo()
    assert pair.merge() == texts
    pair.history.undo()
    assert (pair.project.all_faces(pair.project.layer()), pair.project.layers()) == before
    assert not pair.project.all_marks(pair.project.layer())


def test_means_of_points_and_of_turned_poses(apart):
    mine = replace(five(), yaw=85, pitch=60).with_roll(-60)
    theirs = replace(five((150, 170)), yaw=85, pitch=-60).with_roll(60)
    apart.label("truth", mine)
    apart.label("ana", theirs)
    apart.merge()
    apart.decide("mean")
    [mean] = apart.result
    assert (mean.points["nose"], apart.project.layer("merged").scheme) == ((150, 160, True), FIVE)
    half = geodesic_between(mine, theirs) / 2
    assert [geodesic_between(mean, each) for each in (mine, theirs)] == pytest.approx([half, half])


def test_points_that_only_one_labelled_are_kept_with_the_chosen_eyes(apart):
    apart.label("truth", face(left=(10, 0)))
    apart.label("ana", five())
    apart.merge()
    apart.decide("mine")
    assert (apart.result[0].left_eye, apart.result[0].points["nose"]) == (Eye(210, 100), (150, 150, True))


def test_an_estimate_never_becomes_an_independent_label(apart):
    apart.label("truth", face(eyes_source=ACCEPTED), face(1000))
    apart.label("ana", clicked := face(left=(2, 0)), face(1000, (20, 0), eyes_source=ACCEPTED))
    apart.merge()
    apart.decide("mean")
    agreed, mean = apart.result
    assert (agreed.visible_eyes, agreed.eyes_source) == (clicked.visible_eyes, CLICKED)
    assert mean.eyes_source == ACCEPTED.after_edit()


def test_an_unset_flag_means_no_only_for_someone_who_uses_it(apart):
    apart.label("truth", face(attributes={"glasses": True}), face(1000))
    apart.label("ana", face(), face(1000))
    assert core.LayerMerge(apart.project, "truth", "ana").plan().disagreements == []
    apart.label("ana", face(), face(1000, attributes={"glasses": True}))
    assert sorted(apart.merge()) == [
        "glasses is off in truth and on in ana",
        "glasses is on in truth and off in ana",
    ]


def test_later_work_is_merged_and_edits_of_the_result_are_kept(apart):
    apart.label("ana", first := face())
    apart.merge()
    apart.label("ana", corrected := first.with_eye("left", Eye(220, 100)))
    assert (apart.merge(), apart.result) == ([], [corrected])
    apart.label("truth", face())
    assert len(apart.merge()) == 1
    apart.decide("mean")
    apart.label("merged", by_hand := apart.result[0].with_eye("right", Eye(90, 90)))
    assert apart.is_settled
    apart.label("ana", first)
    assert (len(apart.merge()), apart.plan.disagreements[0].case.names) == (1, ("merged", "ana"))
    assert apart.result == [by_hand]


def test_a_third_person_is_merged_into_the_result(apart):
    apart.label("ana", face())
    apart.label("ben", face(left=(2, 0)))
    apart.merge()
    with pytest.raises(core.EyelineError, match='make "merged" the first'):
        apart.merge("truth", "ben")
    assert apart.merge("merged", "ben") == []
    assert [each.left_eye for each in apart.result] == [Eye(201, 100)]
    assert apart.is_settled


def test_unconfirmed_labels_wait_and_runs_are_refused(apart, unconfirm, add_run):
    apart.label("ana", face())
    unconfirm(apart.project, apart.project.layer("ana"), [apart.image])
    assert apart.is_settled
    assert apart.plan.notes[0].startswith("Left out: 1 image with unconfirmed labels")
    add_run(apart.project, "guess", lambda _, faces: faces)
    with pytest.raises(core.EyelineError, match="holds estimates"):
        apart.merge("truth", "guess")


def test_the_command_lists_what_is_open_and_settles_the_rest(apart, command):
    apart.label("truth", face(), face(1000), face(2000))
    apart.label("ana", face(left=(1, 0)), face(1000, (20, 0)))
    merge = "merge", apart.project.root, "truth", "ana"
    _, out, errors = command(*merge, "--dry-run")
    assert (len(out.splitlines()), apart.project.find_layer("merged")) == (2, None)
    assert "1 face on which both agree, 0 that only one person has worked on, and 2 disagreements" in errors
    assert command(*merge, "--rest", "mean")[1] == "a.png\tonly truth has this face\n"
    assert command(*merge, "--rest", "theirs")[:2] == (0, "")
    assert [each.left_eye.x for each in apart.result] == [200.5, 1110]


def test_comparing_two_people_counts_assisted_labels_and_says_so(apart, command, add_run):
    apart.label("truth", face(), face(1000, eyes_source=ACCEPTED), face(2000), done=True)
    apart.label("ana", face(), face(1000), face(2000, eyes_source=ACCEPTED))
    evaluate = "evaluate", apart.project.root, "--layer"
    figures = json.loads(command(*evaluate, "ana", "--json")[1])
    assert (figures["faces"], figures["assisted_included"], figures["assisted"]) == (3, 2, None)
    assert "all their labels count, assisted ones too. On 2 faces" in command(*evaluate, "ana")[1]
    add_run(apart.project, "guess", lambda _, faces: faces)
    assert json.loads(command(*evaluate, "guess", "--json")[1])["faces"] == 2
    apart.merge()
    assert "merged was merged from truth, so the two are not independent" in command(*evaluate, "merged")[1]


def test_a_face_that_its_only_labeller_deletes_leaves_the_result_unless_it_was_edited_there(apart):
    apart.label("ana", face(), face(1000), done=True)
    apart.merge()
    apart.label(
        "merged", apart.result[0], edited := apart.result[1].with_eye("left", Eye(1105, 100)), done=True
    )
    apart.label("ana")
    assert (apart.merge(), apart.result, apart.is_done) == ([], [edited], False)
    assert apart.plan.notes == ["Taken out: 1 face that only one person had, and has deleted."]
    assert apart.is_settled


def test_an_image_is_not_done_while_a_later_disagreement_is_open(apart):
    apart.label("ana", face(), done=True)
    apart.merge()
    apart.label("truth", face(), face(1000))
    assert (apart.merge(), apart.is_done) == (["only truth has this face"], False)
    apart.decide("mine")
    assert (len(apart.result), apart.is_done, apart.is_settled) == (2, True, True)


@pytest.mark.parametrize("fuller", ["truth", "ana"])
def test_two_schemes_keep_all_their_points(pair, fuller):
    ibug = core.built_in_scheme("ibug68")
    whole = Face(points=core.Points.of(ibug, np.array(ibug.shape) * 100 + 200), eyes_source=CLICKED)
    few = whole.points_in(FIVE)
    pair.label(fuller, whole)
    pair.label(
        "ana" if fuller == "truth" else "truth", Face(points=few.moved_to(few.xy + 2), eyes_source=CLICKED)
    )
    assert pair.merge() == []
    [merged] = pair.result
    assert merged.points_in(FIVE).xy == pytest.approx(few.xy + 1)
    assert merged.points_in(ibug).xy[:17] == pytest.approx(whole.points.xy[:17])
    is_our_five = (pair.into, fuller) == ("truth", "ana")
    assert pair.project.layer(pair.into).scheme == (FIVE if is_our_five else ibug)


def test_a_layer_that_was_merged_in_place_is_said_to_measure_no_agreement(project, command):
    pair = Pair(project, "truth")
    pair.label("truth", face())
    pair.label("ana", face(left=(2, 0)))
    pair.merge()
    assert "truth was merged from ana, so" in command("evaluate", project.root, "--layer", "ana")[1]

import PIL.Image
import pytest

from eyeline.core import (
    CLICKED,
    EyelineError,
    Face,
    History,
    Layer,
    Project,
    Result,
    backups_of,
    built_in_scheme,
    delete_layer,
    match_faces,
    plan_edit,
    read_scene,
    scheme_change,
)
from eyeline.core.errors import Cancelled, Outdated
from eyeline.core.labelling import editing
from eyeline.core.labelling.operations import on_faces, on_images
from eyeline.core.labelling.operations.on_layers import consequences_of_deleting
from eyeline.core.matching import match_each
from eyeline.core.progress import Progress


def face_at(x, **details):
    return Face.from_eyes((x, 50), (x + 20, 50), **details)


def contents(project):
    return [(each, project.all_faces(each), project.all_marks(each)) for each in project.layers()]


@pytest.fixture
def run(project):
    """a.png has two labels and two proposals, b.png one proposal, and sub/c.png was not searched."""
    a, b, _ = project.images()
    project.add_faces(project.layer(), a, [face_at(x, eyes_source=CLICKED) for x in (10, 100)])
    run = project.add_layer(Layer(name="found", is_run=True, estimator="eyenet"))
    found = [face_at(11, yaw=30, pitch=5), face_at(200, confidence=0.2), face_at(300, confidence=0.9)]
    project.store_results(run, [Result(a, found), Result(b, [face_at(10, confidence=0.95)])])
    return run


@pytest.fixture
def do(project, run):
    def do(operation, *arguments, **options):
        plan = plan_edit(project, operation, *arguments, run=run, proposal_run=run, **options)
        project.apply(plan.edit)
        return plan

    return do


@pytest.mark.parametrize(
    "operation",
    [
        on_faces.delete(),
        on_faces.accept(),
        on_faces.reject(),
        on_faces.turn_over(),
        on_faces.set_ignored(),
        on_faces.name_person("Ada"),
        on_faces.set_note("dark"),
        on_faces.shift((1, 2)),
        on_faces.move_points([1], (0, 2)),
        on_faces.set_hidden([0]),
        on_faces.accept_pose(),
        on_faces.set_angles({"yaw": 10}),
        on_images.mark_done(accept=True),
        on_images.set_flagged(),
        on_images.set_note("dark"),
    ],
    ids=lambda operation: operation.title,
)
def test_many_at_once_is_each_in_turn_and_one_undo(project, run, do, operation):
    before = contents(project)
    edit = do(operation).edit
    together = contents(project)
    project.apply(edit.inverted())
    assert contents(project) == before != together
    for image in project.images():
        scene = read_scene(project, image, project.layer(), run, run)
        faces = {"image": [None], "face": scene.labels, "proposal": scene.proposals}[operation.noun]
        for face in faces:
            do(operation, [image], faces=face and {image.id: [face]})
    assert contents(project) == together


def test_what_is_skipped_or_needs_no_change_is_counted_and_said(project, do):
    assert do(on_faces.accept_pose()).summary() == (
        "Accepted the estimated pose of 1 face. The pose of 1 label now counts as assisted. "
        "Skipped 1: the current run has no pose for this face. Run rvm-tree or eyenet."
    )
    do(on_images.set_flagged(), project.images()[:1])
    plan = do(on_images.set_flagged())
    assert (plan.summary(), plan.edit.title) == (
        "Flagged 2 images. 1 needed no change.",
        "flag image (2 images)",
    )
    assert do(on_faces.accept(), where="confidence>0.5").summary() == (
        "Accepted 2 proposals. Skipped 1: images that have not been searched for faces yet."
    )
    assert do(on_faces.delete(), where="size>900").summary() == "Nothing changed. There is no face there."


def test_a_change_to_proposals_says_that_it_accepts_them(project, run, do):
    b = project.image("b.png")
    plan = do(on_faces.name_person("Ada"), [b], faces={b.id: project.faces(run, b)})
    assert plan.summary() == "Named 1 face. That accepted 1 proposal."


def test_one_point_of_many_faces_is_moved(project, do):
    do(on_faces.move_points([1], (3, 2)))
    eyes = [face.visible_eyes for face in project.faces(project.layer(), project.image("a.png"))]
    assert eyes == [((10, 50), (33, 52)), ((100, 50), (123, 52))]


def test_a_note_on_unconfirmed_labels_leaves_them_the_way_back_to_their_picture(project, do):
    file = project.root / "a.png"
    original = file.read_bytes()
    PIL.Image.new("RGB", (400, 300)).save(file)
    project.scan()
    do(on_faces.set_note("dark"))
    assert project.unconfirmed_ids()
    file.write_bytes(original)
    project.scan()
    assert not project.unconfirmed_ids()


def test_accepting_stores_what_one_key_would_and_marks_nothing_done(project, run, do):
    b = project.image("b.png")
    expected = editing.finish_image(read_scene(project, b, project.layer(), run, run), accept=True)
    assert do(on_faces.accept()).accepted == 3
    assert project.faces(project.layer(), b) == [expected.changes[0].after]
    assert not project.done_ids(project.layer())


def test_a_proposal_that_was_labelled_meanwhile_is_not_doubled(project, run, do):
    b = project.image("b.png")
    shown = project.faces(run, b)
    project.add_faces(project.layer(), b, [clicked := face_at(11)])
    assert do(on_faces.accept(), [b], faces={b.id: shown}).skipped == {
        "It has been decided or deleted meanwhile.": 1
    }
    assert project.faces(project.layer(), b) == [clicked]


def test_a_change_that_changes_nothing_accepts_no_proposal(project, run, do):
    b = project.image("b.png")
    for operation in (on_faces.set_ignored(False), on_faces.set_note(""), on_faces.clear_pose()):
        assert not do(operation, [b], faces={b.id: project.faces(run, b)}).edit.changes


def test_done_skips_whatever_needs_a_look(project, photos, do, unconfirm):
    a, b, c = project.images()
    assert do(on_images.mark_done(accept=True), [c]).skipped == {"It has not been searched for faces yet.": 1}
    unconfirm(project, project.layer(), [c])
    project.apply(scheme_change(project, project.layer(), built_in_scheme("ibug68")))
    do(on_faces.lay_shape())
    do(on_faces.reject(), [a])
    assert do(on_images.mark_done()).skipped == {
        "It has untouched points of the mean shape.": 1,
        "It has undecided proposals.": 1,
        "Its labels are unconfirmed.": 1,
    }
    do(on_faces.keep_points())
    plan = do(on_images.mark_done(accept=True))
    assert project.done_ids(project.layer()) == {a.id, b.id}
    assert plan.question.startswith("Accept the proposals and mark 2 images done?")


def test_planning_can_be_cancelled(project):
    (progress := Progress()).cancel()
    with pytest.raises(Cancelled):
        plan_edit(project, on_faces.delete(), progress=progress)


def test_many_images_are_matched_as_each_alone():
    faces = [face_at(x) for x in (10, 12, 100, 103, 200)]
    images = [(faces[:1], []), (faces[:3], faces[3:]), ([], faces[:2]), (faces[2:], faces[:4])]
    assert match_each(images) == [match_faces(*image) for image in images]
    assert match_each(images)[1] == [
        (faces[0], None),
        (faces[1], None),
        (faces[2], faces[3]),
        (None, faces[4]),
    ]


# Deleting a layer


@pytest.fixture
def second(project, run, do):
    do(on_faces.reject())
    do(on_images.set_note("dark"))
    return project.add_layer(Layer(name="second"))


def test_undo_brings_a_layer_back_whole_and_in_its_place(project, second, unconfirm):
    unconfirm(project, project.layer(), project.images()[:1])
    history, before, identity = History(project.apply), contents(project), project.identity
    history.apply(delete_layer(project, project.layer()))
    assert ([each.name for each in project.layers()], project.layer()) == (["second", "found"], second)
    assert project.identity == identity
    history.undo()
    assert (contents(project), project.identity) == (before, identity)
    history.redo()
    assert not project.find_layer("truth")


def test_a_backup_with_the_layer_is_kept_for_good(project, second):
    project.apply(delete_layer(project, project.layer()))
    [backup] = [each for each in backups_of(project.file) if each.reason]
    assert (backup.reason, backup.contents()) == (
        "before deleting a layer",
        "2 labelled faces on 1 image, 1 run",
    )


def test_the_last_label_layer_stays_even_if_two_windows_each_delete_one(project, run, second):
    first_edit, second_edit = (delete_layer(project, each) for each in (project.layer(), second))
    project.apply(second_edit)
    before = contents(project)
    for attempt in (lambda: project.apply(first_edit), lambda: delete_layer(project, project.layer())):
        with pytest.raises(EyelineError, match="needs one label layer"):
            attempt()
    with pytest.raises(EyelineError, match="is a run"):
        delete_layer(project, run)
    assert contents(project) == before


def test_a_layer_that_got_labels_since_the_question_is_not_deleted(project, photos, second):
    edit = delete_layer(project, project.layer())
    with Project.open(photos) as other:
        other.add_faces(other.layer(), other.image("b.png"), [face_at(5)])
    with pytest.raises(Outdated):
        project.apply(edit)
    assert sum(project.face_counts(project.layer("truth")).values()) == 3


def test_labels_that_come_back_onto_a_changed_picture_are_unconfirmed(project, photos, second, unconfirm):
    unconfirm(project, truth := project.layer(), [project.image("b.png")])
    (history := History(project.apply)).apply(delete_layer(project, truth))
    for name in ("a.png", "b.png"):
        PIL.Image.new("L", (80, 60), len(name)).save(photos / name)
    history.undo()
    assert project.marks(truth, project.image("a.png")).review
    history.redo()
    assert not project.find_layer("truth")


def test_the_question_names_the_default_layer_and_the_runs_that_rest_on_it(project, second):
    project.add_layer(Layer(name="pose", is_run=True, estimator="rvm-tree", parameters={"faces": "truth"}))
    assert consequences_of_deleting(project, project.layer()) == [
        "It holds 2 faces on 1 image, and has 0 images marked done.",
        'Scores, training and exports will use "second" unless told otherwise.',
        'The results of "pose" stay, but they came from these labels.',
    ]
    assert len(consequences_of_deleting(project, second)) == 1

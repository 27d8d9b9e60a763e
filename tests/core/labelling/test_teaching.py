import shutil
from dataclasses import replace

import pytest

from eyeline.core import CLICKED, EYES, Edit, Face, Layer, Marks, MarksChange, Project, Result, Scheme
from eyeline.core.errors import EyelineError
from eyeline.core.estimators.runs import recipe_of, run_for
from eyeline.core.labelling.proposals import frame_of, open_proposals, shown_in, with_rejected
from eyeline.core.labelling.teaching import teacher
from eyeline.core.labelling.teaching.live_run import Making, live_run, renewed
from eyeline.core.labelling.teaching.next_image import Scout
from eyeline.core.labelling.teaching.offer import reason_to_learn
from eyeline.core.points import Points
from eyeline.core.scheme import FIVE
from tests.subjects import OWL, owl_photo, write_owls


def face_at(x, **details):
    return Face.from_eyes((x, 50), (x + 20, 50), **details)


@pytest.fixture
def owls(tmp_path):
    write_owls(tmp_path / "owls", 10, labelled=0)
    with Project.open(tmp_path / "owls") as project:
        yield project


def test_learning_is_offered_where_eyenet_misses_the_labels(project):
    layer, run, images = project.layer(), run_for(project), project.images()
    ids = [image.id for image in images]
    for image in images:
        project.add_faces(layer, image, [face_at(20, eyes_source=CLICKED)])
    assert reason_to_learn(project, layer, ids) == ""
    project.store_results(run, [Result(image, [face_at(21)]) for image in images])
    assert reason_to_learn(project, layer, ids) == ""
    project.store_results(run, [Result(images[0]), Result(images[1], [face_at(30)])])
    assert "misses 2 of 3" in reason_to_learn(project, layer, ids)


@pytest.mark.parametrize(
    ("nose", "reason"), [((30, 60), ""), ((30, 68), "eyenet misses 3 of 3 labelled faces here.")]
)
def test_five_points_are_learned_only_if_eyenet_puts_them_elsewhere(project, nose, reason):
    def five(nose, **details):
        return Face(points=Points.of(FIVE, [(20, 50), (40, 50), nose, (23, 72), (37, 72)]), **details)

    layer, images = project.add_layer(Layer(name="five", scheme=FIVE)), project.images()
    for image in images:
        project.add_faces(layer, image, [five(nose, eyes_source=CLICKED)])
    project.store_results(run_for(project), [Result(image, [five((30, 61))]) for image in images])
    assert reason_to_learn(project, layer, [image.id for image in images]) == reason


def test_a_proposal_has_only_the_layers_points_and_its_crop_shows_them_all():
    owl, tufts = owl_photo(0)[1], Scheme.named("tufts", ("right_tuft", "left_tuft"))
    [eyes], [eyeless] = shown_in(EYES, [owl]), shown_in(tufts, [owl, face_at(0)])
    assert (eyes.visible_eyes, eyes.points) == (owl.visible_eyes, None)
    assert (eyeless.right_eye, eyeless.points) == (None, owl.points_in(tufts))
    assert shown_in(OWL, [owl]) == [owl] and frame_of(owl).size > 1.15 * owl.size


def test_a_new_result_brings_back_no_rejected_face_and_moves_no_held_one(project):
    layer, image = project.layer(), project.images()[0]
    run, other = live_run(project, layer), project.add_layer(Layer(name="other", is_run=True))
    rejected, gone, open_, elsewhere = (face_at(x) for x in (20, 100, 180, 260))
    project.store_results(run, [Result(image, [rejected, gone, open_])])
    project.store_results(other, [Result(image, [elsewhere])])
    marks = with_rejected(Marks(), [rejected, gone, elsewhere])
    project.apply(Edit("reject", [MarksChange(layer.id, image.id, Marks(), marks)]))
    found = Result(image, [face_at(x) for x in (22, 182, 262, 340)])

    faces = renewed(project, run, layer, found, Making()).faces
    assert faces[:2] == [rejected, gone]
    assert open_proposals([], marks, faces) == [replace(found.faces[1], id=open_.id), found.faces[3]]
    faces = renewed(project, run, layer, found, Making(was_held=True)).faces
    assert open_proposals([], marks, faces) == [open_, found.faces[3]]
    assert live_run(project, layer) == run


@pytest.mark.parametrize("before", [("beak", "right_tuft"), ("chin", "crown")])
def test_a_held_proposal_gives_way_to_one_with_more_of_the_layers_points(owls, before):
    layer, image, owl = owls.layer(), owls.images()[0], owl_photo(0)[1]
    run, points = live_run(owls, layer), Points.of(Scheme.named("before", before), owl.points.xy[2:4])
    owls.store_results(run, [Result(image, [Face(x=owl.x, y=owl.y, size=owl.size, points=points)])])
    [face] = renewed(owls, run, layer, Result(image, [owl]), Making(was_held=True)).faces
    assert face.points == owl.points


def test_a_live_run_says_why_a_command_cannot_carry_it_on(owls):
    with pytest.raises(EyelineError, match="only the results that the window computed"):
        recipe_of(owls, live_run(owls, owls.layer()))


def test_a_label_with_a_small_box_hides_the_proposal_that_has_its_points():
    profile = Face.from_eyes((100, 50), (104, 50), x=102, y=88, size=200, own_box=True)
    assert open_proposals([Face.from_eyes((101, 52), (106, 51))], Marks(), [profile]) == []
    assert open_proposals([Face.from_eyes((160, 10), (165, 10))], Marks(), [profile]) == [profile]
    owl = owl_photo(0)[1]
    begun = Face(points=Points.absent(OWL).with_points({3: owl.points[3]}))
    assert open_proposals([begun], Marks(), [owl]) == []


def test_random_choices_do_not_repeat_either(owls):
    scout, images = Scout(owls, owls.layer(), seed=0), owls.images()
    assert {scout.choose(images).image for _ in images} == set(images) and not scout.choose(images)


def choices(project, confidences, count):
    """An image whose confidence is None has no face."""
    layer, images = project.layer(), project.images()
    run, scout, chosen = live_run(project, layer), Scout(project, layer, seed=0), []
    for image, each in zip(images, confidences, strict=True):
        project.store_results(run, [Result(image, [face_at(20, confidence=each)] if each else [])])
    while image := scout.wanted(images, lambda _: False):
        scout.look_at(run, image)
    for _ in range(count):
        image = scout.choose(images).image
        chosen.append(confidence := confidences[images.index(image)])
        if confidence:
            project.add_faces(layer, image, [face_at(20)])
    return chosen


def test_the_next_image_is_the_least_sure_but_not_one_empty_picture_after_another(owls):
    confidences = [None] * 4 + [0.9, 0.8, 0.3, 0.7, 0.5, 0.6]
    assert choices(owls, confidences, 7) == [None, 0.3, 0.5, 0.6, 0.7, None, 0.8]


def test_a_copy_of_a_labelled_picture_comes_last(owls):
    shutil.copy(owls.root / "00.png", owls.root / "01.png")
    owls.scan()
    assert choices(owls, [0.1, 0.2, 0.3, 0.4] + [0.9] * 6, 3) == [0.1, 0.3, 0.4]


def test_many_labels_give_a_small_model_first(backbone, tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "_FIRST_STEP", 3)
    write_owls(tmp_path / "owls", 7, labelled=7)
    with Project.open(tmp_path / "owls") as project:
        own = teacher.Teacher(project)
        steps = [own.update(project.layer()) for _ in range(4)]
    assert [(each.learning.model.faces, each.waiting) for each in steps] == [(3, 4), (6, 1), (7, 0), (7, 0)]
    assert steps[1].stamp != steps[2].stamp == steps[3].stamp

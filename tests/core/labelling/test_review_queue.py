import math

import pytest

from eyeline.core import (
    Attribute,
    EyelineError,
    Face,
    Filter,
    Kind,
    Layer,
    Result,
    define_attribute,
    plan_edit,
    set_attribute,
)
from eyeline.core.labelling.operations import on_faces, on_images
from eyeline.core.labelling.review.queue import Order, ReviewQueue, Source


def face_at(x, **details):
    return Face.from_eyes((x, 50), (x + 20, 50), **details)


def xs(queue):
    return [item.faces[0].right_eye.x for item in queue]


@pytest.fixture
def run(project):
    a, b, c = project.images()
    run = project.add_layer(Layer(name="run", is_run=True))
    on_a = [face_at(10, confidence=0.9, yaw=-50, pitch=0), face_at(200, confidence=0.2, yaw=10, pitch=0)]
    project.store_results(run, [Result(a, on_a), Result(b, [face_at(30, confidence=0.5)]), Result(c)])
    return run


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        (Order(), [10, 200, 30]),
        (Order(by="confidence"), [200, 30, 10]),
        (Order(by="abs_yaw"), [200, 10, 30]),
        (Order(by="abs_yaw", descending=True), [10, 200, 30]),
        (Order("confidence>0.3", "confidence"), [30, 10]),
        (Order("image=a.png, yaw>0"), [200]),
        (Order(by="light"), [30, 10, 200]),
        (Order("light=dim"), [30]),
    ],
)
def test_the_filter_and_its_fields_narrow_and_sort_with_no_value_last(project, run, order, expected):
    project.apply(define_attribute(project, Attribute("light", "image", Kind.CHOICE, ("dim", "bright"))))
    for name, light in (("a.png", "bright"), ("b.png", "dim")):
        project.apply(set_attribute(project, "light", light, [project.image(name)]))
    assert xs(ReviewQueue.read(project, Source("proposals", project.layer(), run), order)) == expected


def test_a_decided_face_leaves_and_an_undo_gives_it_its_place_back(project, run):
    first = ReviewQueue.read(project, Source("proposals", project.layer(), run), Order(by="confidence"))
    a = project.image("a.png")
    faces = {a.id: [item.faces[0] for item in first if item.image == a]}
    operation = on_faces.decide({(a.id, first[0].id)})
    project.apply(edit := plan_edit(project, operation, [a], faces=faces, proposal_run=run).edit)
    assert [face.right_eye.x for face in project.faces(project.layer(), a)] == [10]
    assert xs(decided := first.updated([a])) == [30]
    assert [item.is_proposal for item in first.updated([a], kept_ids={first[2].id})] == [True, False]
    project.apply(edit.inverted())
    assert xs(decided.updated([a])) == xs(first) == [200, 30, 10]


def test_disagreement_is_the_furthest_point_in_percent_of_the_eye_distance(project, run):
    a, b, _ = project.images()
    slipped = Face.from_eyes((10, 50), (30, 54), yaw=-50, pitch=0)
    project.add_faces(project.layer(), a, [slipped, face_at(200, yaw=25, pitch=0), face_at(330)])
    project.add_faces(project.layer(), b, [face_at(31)])
    source = Source("labels", project.layer(), against=run)
    queue = ReviewQueue.read(project, source, Order(by="disagreement", descending=True))
    assert xs(queue) == [330, 10, 31, 200]
    expected = [math.inf, 400 / slipped.ipd, 5, 0]
    assert [item.gap.disagreement for item in queue] == pytest.approx(expected)
    assert [item.gap.pose_disagreement for item in queue][1:] == pytest.approx([slipped.roll, 0, 15])
    assert xs(queue.arranged(Order("disagreement>6, size>0"), project.images())) == [10, 330]


def test_a_layer_that_has_not_finished_an_image_does_not_disagree_there(project):
    second = project.add_layer(Layer(name="second"))
    for image in project.images()[:2]:
        project.add_faces(project.layer(), image, [face_at(10)])
    project.apply(plan_edit(project, on_images.mark_done(), project.images()[:1], layer=second).edit)
    queue = ReviewQueue.read(project, Source("labels", project.layer(), against=second))
    assert [item.gap.disagreement for item in queue] == [math.inf, None]


def test_disagreement_without_another_layer_is_refused(project):
    with pytest.raises(EyelineError, match="needs another layer"):
        Filter.parse(project, "disagreement>5")


def test_whole_images_are_those_with_nothing_left_to_decide(project, run, unconfirm):
    a, b, c = project.images()
    source = Source("images", project.layer(), run)
    queue = ReviewQueue.read(project, source)
    assert ([item.image for item in queue], queue.left_out) == ([c], {"It has undecided proposals.": 2})
    project.add_faces(project.layer(), a, [Face.from_eyes((350, 9), (355, 9))])
    project.apply(plan_edit(project, on_faces.accept(), proposal_run=run).edit)
    queue = queue.updated([a, b]).arranged(Order(), project.images())
    assert [(item.image, item.has_small_faces) for item in queue] == [(b, False), (c, False), (a, True)]
    project.apply(plan_edit(project, on_images.decide({b.id}), [b, c]).edit)
    assert (project.done_ids(project.layer()), queue.updated([b, c]).left_out) == (
        {c.id},
        {"It is flagged.": 1},
    )


def test_an_image_that_nobody_has_worked_on_is_not_offered_as_finished(project):
    queue = ReviewQueue.read(project, Source("images", project.layer()))
    assert (len(queue), sum(queue.left_out.values())) == (0, 3)

from dataclasses import replace

import cv2
import numpy as np
import pytest

from eyeline.core import EYES, EyelineError, Face, Image, Learned, Progress, Project, Scheme, learn
from eyeline.core.demo import portrait
from eyeline.core.errors import Cancelled
from eyeline.core.estimators.learned import examples as reading
from eyeline.core.estimators.learned.examples import Example, Label, read_examples
from eyeline.core.estimators.learned.layout import Layout
from eyeline.core.estimators.learned.learning.curve import learning_curve
from eyeline.core.estimators.learned.learning.learner import Learner
from eyeline.core.estimators.learned.tones import plain_grey
from eyeline.core.geometry.pixels import shrink, to_grey
from eyeline.core.geometry.plane import scaling
from eyeline.core.geometry.warp import turn_image
from eyeline.core.labelling.points.placing import with_point_at, with_points_moved, without_points
from eyeline.core.points import Points
from eyeline.core.store.edits import Edit, FaceChange, MarksChange
from eyeline.core.store.records import Marks
from tests.subjects import OWL, owl_photo, write_owls

pytestmark = pytest.mark.usefixtures("backbone")


def example(number, *faces, scheme=OWL, **details):
    faces = faces or [owl_photo(number)[1]]
    return Example(Image(number, f"{number}.png"), tuple(Label.of(face, scheme) for face in faces), **details)


def load(image):
    return owl_photo(image.id)[0]


def worst_error(model, seed=103):
    pixels, truth = owl_photo(seed)
    [face] = Learned(model=model).estimate(pixels).faces
    return np.linalg.norm(face.points_in(OWL).xy - truth.points_in(OWL).xy, axis=1).max() / truth.ipd


@pytest.fixture(scope="module")
def taught(backbone):
    """A learner, its four examples and their model. Tests may update it further."""
    learner, examples = Learner(), [example(number) for number in range(4)]
    return learner, examples, learner.update(OWL, examples, load)


def test_an_update_reads_only_what_changed_and_a_label_taken_back_leaves_no_trace(taught):
    (learner, examples, before), read = taught, []
    more = learner.update(OWL, [*examples, example(4)], lambda image: read.append(image.id) or load(image))
    assert (read, more.faces) == ([4], 5)
    assert not np.allclose(more.heads["fine"], before.heads["fine"], atol=1e-4)
    after = learner.update(OWL, examples, None)
    assert all(np.allclose(after.heads[name], head, atol=1e-4) for name, head in before.heads.items())


def test_a_cancelled_update_can_be_taken_up_again(taught):
    (learner, examples, _), progress = taught, Progress()
    with pytest.raises(Cancelled):
        learner.update(OWL, [*examples, example(4)], lambda image: progress.cancel() or load(image), progress)
    assert learner.update(OWL, [*examples, example(4)], load).faces == 5


def test_hidden_absent_and_wrong_labels_do_little_harm(taught):
    learner, examples, _ = taught
    faces = [owl_photo(number)[1] for number in (4, 5, 6)]
    spoiled = [
        example(4, with_point_at(faces[0], OWL, 2, (faces[0].x + 15, faces[0].y), visible=False)),
        example(5, without_points(faces[1], OWL, [0, 3])),
        example(6, faces[2].with_sides_swapped()),
    ]
    assert worst_error(learner.update(OWL, [*examples, *spoiled], load)) < 0.15


def test_rejections_teach_it_what_is_no_face(taught):
    learner, examples, model = taught

    def lookalike(image):
        return np.ascontiguousarray(load(image)[..., ::-1]) if image.id >= 50 else load(image)

    def found(model, number):
        return Learned(model=model).estimate(lookalike(Image(number, ""))).faces

    assert found(model, 60)
    rejections = [Example(Image(n, ""), (), rejected=tuple(found(model, n))) for n in (50, 51, 52)]
    wiser = learner.update(OWL, [*examples, *rejections], lookalike)
    assert found(wiser, 60) == [] and worst_error(wiser) < 0.15


def test_the_curve_grades_only_hand_made_labels_and_points_out_a_slip(taught):
    learner, examples, _ = taught
    face = owl_photo(4)[1]
    slipped = example(4, with_points_moved(face, OWL, [2], (0.6 * face.ipd, 0)))
    assisted = replace(owl_photo(5)[1], eyes_source=face.eyes_source.parse("accepted:learned"))
    learner.update(OWL, examples := [*examples, slipped, example(5, assisted)], load)
    curve = learning_curve(learner, examples, load)
    [step] = curve.steps
    assert (step.faces, step.graded, curve.checked, curve.assisted) == (4, 5, 6, 1) and step.error < 0.1
    assert (curve.doubts[0].image.id, curve.doubts[0].point) == (4, "beak")
    assert curve.doubts[0].error == pytest.approx(0.6, abs=0.15)


def test_a_scheme_with_no_eyes_and_no_pairs_is_learned_unmirrored():
    scheme = Scheme.numbered("three", 3)

    def lopsided(number):
        return Face(points=Points.of(scheme, owl_photo(number)[1].points.xy[[0, 2, 4]]))

    model = Learner().update(scheme, [example(n, lopsided(n), scheme=scheme) for n in range(4)], load)
    [face] = Learned(model=model).estimate(owl_photo(103)[0]).faces
    assert not model.layout.is_symmetric
    assert face.points.xy == pytest.approx(lopsided(103).points.xy, abs=8)


def test_it_builds_on_eyenet_through_a_rainbow_negative_and_so_works_upside_down():
    original, truth = portrait("astronaut")
    small, truth = shrink(original, 256), truth.transformed(scaling(0.5))
    coloured = cv2.applyColorMap(255 - to_grey(small), cv2.COLORMAP_JET)[..., ::-1].copy()
    assert np.abs(plain_grey(coloured, True) - to_grey(small).astype(int)).max() <= 3
    assert (plain_grey(small, False) == to_grey(small)).all()
    turned = [turn_image(coloured, angle) for angle in (-10, 0, 10, 170)]
    examples = [example(n, truth.transformed(turned[n][1]), scheme=EYES) for n in range(3)]
    model = Learner().update(EYES, examples, lambda image: turned[image.id][0])
    [face], wanted = Learned(model=model).estimate(turned[3][0]).faces, truth.transformed(turned[3][1])
    assert np.array(face.visible_eyes) == pytest.approx(np.array(wanted.visible_eyes), abs=1)


def test_a_point_that_few_labels_show_is_not_learned():
    faces = [without_points(owl_photo(n)[1], OWL, [2] if n > 1 else []) for n in range(4)]
    assert Layout.of(OWL, [Label.of(face, OWL) for face in faces]).points == (0, 1, 3, 4)


def test_whatever_is_left_out_is_counted(tmp_path, unconfirm, monkeypatch):
    faces = write_owls(tmp_path, 8, labelled=6)
    with Project.open(tmp_path) as project:
        layer, images = project.layer(), project.images()
        changes = [
            FaceChange(layer.id, images[0].id, faces[0], replace(faces[0], ignored=True)),
            FaceChange(layer.id, images[1].id, faces[1], without_points(faces[1], OWL, range(4))),
            MarksChange(layer.id, images[7].id, Marks(), Marks(done=True)),
        ]
        project.apply(Edit("spoil", changes))
        unconfirm(project, layer, [images[2]])
        monkeypatch.setattr(reading, "MOST_FACES", 2)
        examples, notes = read_examples(project, layer, preferred=[images[i].id for i in (0, 1, 5)])
        assert images[5] in [each.image for each in examples if each.labels]
        assert [each.image for each in examples if each.is_done] == [images[7]]
        for cause in ("1 unconfirmed face", "1 face beyond the limit of 2"):
            assert cause in " ".join(notes)
        monkeypatch.undo()
        (tmp_path / "03.png").unlink()
        with pytest.raises(EyelineError, match=r"needs 3 faces.* There are 2") as refusal:
            learn(project)
        for cause in ("on missing images", "marked as ignored", "with fewer than two points"):
            assert f"1 face {cause}" in str(refusal.value)


def test_a_label_with_swapped_sides_is_left_out_and_named(tmp_path):
    faces = write_owls(tmp_path, 4, labelled=4)
    with Project.open(tmp_path) as project:
        change = FaceChange(
            project.layer().id, project.images()[2].id, faces[2], faces[2].with_sides_swapped()
        )
        project.apply(Edit("swap", [change]))
        learning = learn(project)
    assert learning.model.faces == 3 and "02.png" in learning.notes[0]

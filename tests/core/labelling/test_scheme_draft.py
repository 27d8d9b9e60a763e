from dataclasses import replace

import numpy as np
import pytest

from eyeline.core import EyelineError, Face, Points, Scheme, built_in_scheme, load_scheme, scheme_change
from eyeline.core.labelling.points.scheme_draft import SchemeDraft, scheme_file_text
from eyeline.core.scheme import BUILT_IN

FIVE = built_in_scheme("five")


@pytest.mark.parametrize("name", BUILT_IN)
def test_an_untouched_draft_is_its_scheme_and_a_changed_one_takes_another_name(name):
    draft = SchemeDraft.of(scheme := built_in_scheme(name), Face.from_eyes((10, 10), (50, 30)))
    assert draft.scheme() == scheme
    draft.points[0].name = "first"
    changed = draft.scheme()
    assert (changed.name, changed.keys) == ("my points", scheme.keys)
    assert np.array(changed.shape) == pytest.approx(np.array(scheme.shape), abs=2e-4)


def test_a_new_point_under_an_old_name_does_not_take_the_old_ones_places():
    draft = SchemeDraft.of(FIVE)
    draft.points[2].name = "tip"
    draft.add("nose")
    points = Points.of(FIVE, FIVE.shape).in_scheme(draft.scheme())
    assert (points["tip"].point, points["nose"]) == (FIVE.shape[2], None)


def test_removing_a_point_and_bringing_it_back_loses_nothing(project):
    project.add_faces(
        project.layer(), image := project.image("a.png"), [Face(points=Points.of(FIVE, FIVE.shape))]
    )
    draft = SchemeDraft.of(FIVE)
    draft.remove(draft.points[3])
    project.apply(scheme_change(project, project.layer(), draft.scheme()))
    assert (len(project.layer().scheme), project.layer().scheme.lines) == (4, ())
    draft.add("right_mouth")
    project.apply(scheme_change(project, project.layer(), draft.scheme()))
    [face] = project.faces(project.layer(), image)
    assert face.points_in(project.layer().scheme)["right_mouth"].point == FIVE.shape[3]


def test_faces_follow_a_new_definition_of_the_eyes(project):
    wrong = Scheme.named("pair", ["a", "b", "c", "d"], right_eye=(1,), left_eye=(0,))
    face = Face(points=Points.of(wrong, [(10, 10), (50, 10), (0, 0), (60, 0)]))
    project.add_faces(project.layer(), image := project.image("a.png"), [face])
    right = replace(wrong, right_eye=(0,), left_eye=(1,), mirror_pairs=((2, 3),))
    project.apply(edit := scheme_change(project, project.layer(), right))
    [changed] = project.faces(project.layer(), image)
    assert (face.roll, changed.roll, changed.with_sides_swapped().points["c"].x) == (180, 0, 60)
    project.apply(edit.inverted())
    assert project.faces(project.layer(), image) == [face]


def test_a_scheme_is_shared_as_a_file(tmp_path):
    (file := tmp_path / "cat.json").write_text(scheme_file_text(FIVE), "utf-8-sig")
    assert load_scheme(file) == load_scheme("five") == FIVE
    file.write_text("[1]")
    for name, cause in (
        (file, "cat.json: The scheme is not valid"),
        ("six", "Choose from"),
        ("x.json", "No such"),
    ):
        with pytest.raises(EyelineError, match=cause):
            load_scheme(name)

from dataclasses import replace

import pytest
from PIL import Image

from eyeline.core import Edit, Face, Layer, LayerChange, Project, built_in_scheme
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.face import CLICKED
from eyeline.core.formats.exporting import export_layer
from eyeline.core.formats.importing import ImportOptions, import_labels
from eyeline.core.labelling.mean_shape import with_shape
from eyeline.core.labelling.points.placing import with_points_kept

IBUG = built_in_scheme("ibug68")
LAID = with_shape(Face.from_eyes((150, 150), (250, 150), eyes_source=CLICKED), IBUG)
FACE = with_points_kept(LAID, IBUG, range(17, 68))


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    Image.new("RGB", (400, 400)).save(folder / "a.png")
    with Project.open(folder) as project:
        project.apply(Edit("points", [LayerChange(project.layer(), replace(project.layer(), scheme=IBUG))]))
        project.add_faces(project.layer(), project.images()[0], [FACE])
        yield project


@pytest.mark.parametrize(("kind", "count", "untouched"), [("json", 68, 17), ("csv", 51, 0)])
def test_untouched_points_never_come_back_from_a_file_as_labels(project, tmp_path, kind, count, untouched):
    summary = export_layer(project, kind, file := tmp_path / f"out.{kind}")
    assert ("untouched points" in str(summary).lower()) == (kind != "json")
    import_labels(project, file, ImportOptions(layer="back"))
    [face] = project.faces(project.layer("back"), project.images()[0])
    assert (face.points.count, len(face.points.untouched)) == (count, untouched)


def test_untouched_points_are_not_scored(project):
    project.apply(Edit("layer", [LayerChange(None, other := Layer(name="other", scheme=IBUG))]))
    project.add_faces(other, project.images()[0], [with_points_kept(LAID, IBUG, range(68))])
    assert Evaluation.load(project, [other]).figures().points.absent_points == 17

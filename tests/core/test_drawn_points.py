from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from eyeline.core import EYES, Edit, Face, Landmark, LayerChange, Project, built_in_scheme
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.face import CLICKED
from eyeline.core.formats.exporting import export_layer
from eyeline.core.reporting.html_report import report_html
from eyeline.core.store.records import Layer

FIVE = built_in_scheme("five")


@pytest.mark.parametrize("scheme", [FIVE, EYES])
def test_overlays_and_the_report_draw_the_points_of_the_layers_scheme(tmp_path, scheme):
    (folder := tmp_path / "photos").mkdir()
    Image.new("RGB", (400, 400)).save(folder / "a.png")
    eyes = Face.from_eyes((150, 150), (250, 150), eyes_source=CLICKED)
    face = eyes.with_points(FIVE, {2: Landmark(200, 200), 3: Landmark(160, 250), 4: Landmark(240, 250)})
    with Project.open(folder) as project:
        project.add_faces(project.layer(), project.images()[0], [face])
        truth, other = replace(project.layer(), scheme=scheme), Layer(name="other")
        project.apply(Edit("layers", [LayerChange(project.layer(), truth), LayerChange(None, other)]))
        project.add_faces(other, project.images()[0], [eyes])
        export_layer(project, "overlays", tmp_path / "out")
        report = report_html(project, Evaluation.load(project, [other]))
    green = np.array(Image.open(next((tmp_path / "out").glob("*.jpg"))))[..., 1]
    assert (green[200, 200] > 100) == (green[250, 200] > 100) == (scheme == FIVE)
    assert ('<path class="line"' in report) == ('<circle class="point"' in report) == (scheme == FIVE)

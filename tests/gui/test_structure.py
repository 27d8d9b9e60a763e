"""Views work with only their own parts, and nothing reaches round the layers."""

import ast
import re
from pathlib import Path

import pytest

from eyeline.core import Face, Project
from eyeline.gui.canvas.canvas import Canvas
from eyeline.gui.panels.face import TextField
from eyeline.gui.panels.layers import LayerList
from eyeline.gui.panels.pose import PosePanel
from eyeline.gui.panels.view import ViewPanel
from eyeline.gui.services.editor import Editor
from eyeline.gui.services.session import Session
from eyeline.gui.state.display import DisplaySettings
from eyeline.gui.state.document import Document
from eyeline.gui.state.layers import Layers
from eyeline.gui.state.settings import Options

GUI = Path(__file__).parents[2] / "gui"


def offences(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(str(text)) if re.fullmatch(r"\w+(\.\w+)+:\w+", text):
                yield text
            case ast.Attribute(ast.Attribute(ast.Name("self")), "emit"):
                pass
            case ast.Attribute(_, "emit" | "findChild"):
                yield ast.unparse(node)
            case ast.Call(ast.Attribute(_, "findChildren"), [kind]) if not ast.unparse(kind).startswith("Q"):
                yield ast.unparse(node)


def test_nothing_names_code_in_a_string_emits_anothers_signal_or_searches_for_a_partner():
    found = {file.name: list(offences(file.read_text("utf-8"))) for file in GUI.rglob("*.py")}
    assert "window.py" in found
    assert {name: lines for name, lines in found.items() if lines} == {}


@pytest.mark.parametrize(
    "line",
    [
        "'eyeline.gui.x:y'",
        "self.session.changed.emit()",
        "part.changed.emit",
        "w.findChild(Grid)",
        "w.findChildren(Grid)",
    ],
)
def test_each_offence_is_noticed(line):
    assert len(list(offences(line))) == 1


@pytest.fixture
def session(qtbot, photos):
    session = Session()
    session.document.set_project(project := Project.open(photos))
    session.images.set_all(project.images())
    qtbot.waitUntil(lambda: bool(session.pictures.current), timeout=60_000)
    yield session
    session.document.set_project(None)


def test_a_text_field_needs_only_the_document(qtbot):
    document, saved = Document(), []
    qtbot.addWidget(field := TextField(document, "Note", "A note", saved.append))
    qtbot.keyClicks(field, "dark")
    document.set_project(None)
    assert saved == ["dark"]


def test_blind_mode_takes_runs_from_what_is_visible(project, add_run):
    run = add_run(project, "same", lambda _, faces: faces)
    layers = Layers(document := Document(), Options())
    document.set_project(project)
    layers.set_proposal_run(run)
    assert (layers.visible_run, layers.proposal_run) == (run, run)
    layers.set_blind(True)
    assert (layers.visible, layers.visible_run, layers.proposal_run) == ([project.layer()], None, None)


def test_the_view_panel_changes_only_its_own_display(qtbot, session):
    qtbot.addWidget(canvas := Canvas(Editor(session)))
    qtbot.addWidget(panel := ViewPanel(display := DisplaySettings(), canvas))
    panel.sliders["Contrast"].setValue(50)
    assert (display.tone.contrast, session.display.tone.contrast) == (2, 1)


def test_the_layer_list_works_without_a_window(qtbot, session):
    qtbot.addWidget(names := LayerList(session, of_runs=False))
    names.item(0).setText("mine")
    assert [layer.name for layer in session.document.project.layers()] == ["mine"]


def test_the_pose_panel_works_without_a_window(qtbot, session):
    editor = Editor(session)
    qtbot.addWidget(panel := PosePanel(editor, return_focus=lambda: None))
    editor.add_clicked(Face.from_eyes((100, 50), (140, 50)))
    qtbot.keyClicks(panel.fields["yaw"], "20\r")
    assert session.document.project.faces(session.layers.labels, session.images.current)[0].yaw == 20

"""The table of docks. Each function imports its panel, so that it loads only when first seen."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabBar, QWidget

from eyeline.gui.app import views
from eyeline.gui.app.workspace import Workspace
from eyeline.gui.widgets.lazy_dock import LazyDock

LEFT, RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
BOTTOM = Qt.DockWidgetArea.BottomDockWidgetArea
_LEAST_WIDTHS = {LEFT: 200, RIGHT: 260}
_FIRST_SIZES = {LEFT: 230, RIGHT: 280, BOTTOM: 250}


def _images(w: Workspace) -> QWidget:
    from eyeline.gui.panels.images import ImagesPanel

    return ImagesPanel(w.session, w.image_list, w.canvas.setFocus)


def _face(w: Workspace) -> QWidget:
    from eyeline.gui.panels.attribute_fields import AttributeFields
    from eyeline.gui.panels.face import FacePanel

    on_face = AttributeFields(w.attributes, "face", w.canvas.setFocus)
    on_image = AttributeFields(w.attributes, "image", w.canvas.setFocus)
    return FacePanel(w.editor, w.carrier, w.canvas.setFocus, on_face, on_image)


def _pose(w: Workspace) -> QWidget:
    from eyeline.gui.panels.pose import PosePanel

    return PosePanel(w.editor, w.canvas.setFocus)


def _layers(w: Workspace) -> QWidget:
    from eyeline.gui.panels.layers import LayersPanel

    return LayersPanel(w.session, w.runner, w.commands["run_dialog"].trigger, w.commands["scheme"].trigger)


def _view(w: Workspace) -> QWidget:
    from eyeline.gui.panels.view import ViewPanel

    return ViewPanel(w.session.display, w.canvas)


def _sweep(w: Workspace) -> QWidget:
    from eyeline.gui.explain.sweep_panel import SweepPanel

    return SweepPanel(w.session, w.runner)


def _tree(w: Workspace) -> QWidget:
    from eyeline.gui.explain.tree_panel import TreePanel

    return TreePanel(w.session, w.runner)


def _errors(w: Workspace) -> QWidget:
    from eyeline.gui.inspection.errors_panel import ErrorsPanel

    return ErrorsPanel(views.inspector(w), views.stepper(w), w.commands["inspect"])


def _learning(w: Workspace) -> QWidget:
    from eyeline.gui.panels.learning import LearningPanel

    return LearningPanel(w.session, w.teaching, w.proposals, w.commands)


def _timeline(w: Workspace) -> QWidget:
    from eyeline.gui.panels.timeline import TimelinePanel

    return TimelinePanel(w.session, w.player, w.commands, w.canvas.setFocus)


# Panels in one area share it as tabs.
PANELS = {
    LEFT: {"images": _images},
    RIGHT: {"face": _face, "pose": _pose, "layers": _layers, "view": _view},
    BOTTOM: {"sweep": _sweep, "tree": _tree, "errors": _errors, "timeline": _timeline, "learning": _learning},
}


def add_docks(window: Workspace) -> None:
    for area, panels in PANELS.items():
        for name, build in panels.items():
            dock = window.docks[name] = LazyDock(name, partial(build, window), window)
            dock.setMinimumWidth(_LEAST_WIDTHS.get(area, 0))
            window.started.connect(dock.allow_building)


def arrange(window: Workspace) -> None:
    """The layout of a first start."""
    window.setCorner(Qt.Corner.BottomRightCorner, RIGHT)
    for area, size in _FIRST_SIZES.items():
        docks = [window.docks[name] for name in PANELS[area]]
        for dock in docks:
            dock.setFloating(False)
            window.addDockWidget(area, dock)
            dock.show()
            if dock is not docks[0]:
                window.tabifyDockWidget(docks[0], dock)
        docks[0].raise_()
        direction = Qt.Orientation.Vertical if area == BOTTOM else Qt.Orientation.Horizontal
        window.resizeDocks(docks[:1], [size], direction)
    hide_spare_tab_bars(window)


def hide_spare_tab_bars(window: Workspace) -> None:
    """Qt leaves the bars of earlier layouts showing through the docks. It brings back those it needs."""
    for bar in window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
        bar.hide()


def toggle_panels(window: Workspace) -> None:
    layout, window.hidden_layout = window.hidden_layout, None
    if layout:
        window.restoreState(layout)
        hide_spare_tab_bars(window)
    else:
        window.hidden_layout = window.saveState()
        for dock in window.docks.values():
            dock.hide()

"""The table of docks. Each function imports its panel, so that it loads only when first seen."""

from functools import partial

from PySide6.QtWidgets import QWidget

from eyeline.gui.app import views
from eyeline.gui.app.parts import WindowParts
from eyeline.gui.widgets.builders import listen
from eyeline.gui.widgets.lazy_dock import LazyDock, LazyWidget

_TIMELINE_HEIGHT = 30  # kept for it before it is built, so that the canvas holds still
# A small window would otherwise squeeze a panel that is not built yet to nothing, and it would stay so.
_LEAST_WIDTHS = {"images": 160, "learning": 160, "face": 224, "pose": 224, "layers": 224, "view": 224}


def _images(w: WindowParts) -> QWidget:
    from eyeline.gui.panels.images import ImagesPanel

    return ImagesPanel(w.session, w.image_list, w.canvas.setFocus)


def _face(w: WindowParts) -> QWidget:
    from eyeline.gui.panels.attribute_fields import AttributeFields
    from eyeline.gui.panels.face import FacePanel

    on_face = AttributeFields(w.attributes, "face", w.canvas.setFocus)
    on_image = AttributeFields(w.attributes, "image", w.canvas.setFocus)
    return FacePanel(w.editor, w.carrier, w.canvas.setFocus, on_face, on_image)


def _pose(w: WindowParts) -> QWidget:
    from eyeline.gui.panels.pose import PosePanel

    return PosePanel(w.editor, w.canvas.setFocus)


def _layers(w: WindowParts) -> QWidget:
    from eyeline.gui.panels.layers import LayersPanel

    return LayersPanel(w.session, w.runner, w.commands["run_dialog"].trigger, w.commands["scheme"].trigger)


def _view(w: WindowParts) -> QWidget:
    from eyeline.gui.panels.view import ViewPanel

    return ViewPanel(w.session.display, w.canvas)


def _sweep(w: WindowParts) -> QWidget:
    from eyeline.gui.explain.sweep_panel import SweepPanel

    return SweepPanel(w.session, w.runner)


def _tree(w: WindowParts) -> QWidget:
    from eyeline.gui.explain.tree_panel import TreePanel

    return TreePanel(w.session, w.runner)


def _faces(w: WindowParts) -> QWidget:
    from eyeline.gui.inspection.face_views import FacesView

    faces = FacesView(views.inspector(w), views.stepper(w))
    faces.opened.connect(w.commands["label"].trigger)
    return faces


def _learning(w: WindowParts) -> QWidget:
    from eyeline.gui.panels.learning import LearningPanel

    return LearningPanel(w.session, w.teaching, w.proposals, w.commands)


def _timeline(w: WindowParts) -> QWidget:
    from eyeline.gui.panels.timeline import TimelinePanel

    return TimelinePanel(w.session, w.player, w.commands, w.canvas.setFocus)


_PANELS = {"images": _images, "face": _face, "pose": _pose, "layers": _layers, "view": _view}
_WITH_PLOTS = {
    "errors": views.errors_panel,
    "faces": _faces,
    "sweep": _sweep,
    "tree": _tree,
    "timeline": _timeline,
    "learning": _learning,
}


def add_docks(w: WindowParts) -> None:
    for panels, queue in ((_PANELS, w.panel_queue), (_WITH_PLOTS, w.plot_queue)):
        for name, build in panels.items():
            w.docks[name] = LazyDock(name, LazyWidget(partial(build, w), queue), w)
    w.docks["timeline"].widget().setMinimumHeight(_TIMELINE_HEIGHT)
    for name, width in _LEAST_WIDTHS.items():
        w.docks[name].widget().setMinimumWidth(width)
    w.session.options.changed.connect(partial(_allow_moving, w))
    _allow_moving(w)


def start_workspaces(w: WindowParts) -> None:
    session, images = w.session, w.session.images
    has_clip = is_one_video = False

    def note_clips() -> None:
        """Of the whole project, so that the canvas keeps its size from image to image."""
        nonlocal has_clip, is_one_video
        has_clip = images.all_indexed.has_frames or bool(images.current and images.current.frame is not None)
        is_one_video = has_clip and bool(images.all) and images.all[0].path == images.all[-1].path
        w.workspaces.follow_content()

    has_content = {
        "images": lambda: not is_one_video,
        "timeline": lambda: has_clip or (images.current and w.player.sampling.numbered),
        "learning": lambda: w.teaching.is_on,
        "tree": lambda: any(layer.estimator == "rvm-tree" for layer in session.layers.all),
    }
    w.workspaces.start(w.docks, has_content)
    listen(note_clips, images.all_changed, w.player.clip_changed)
    listen(w.workspaces.follow_content, session.layers.changed, w.teaching.changed)


def _allow_moving(w: WindowParts) -> None:
    for dock in w.docks.values():
        dock.set_movable(w.session.options["movable"])

"""Opens dialogs and windows. Each function imports its view, so that it loads only when first used."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, TypeVar, cast

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction

from eyeline.gui.app.attribute_keys import free_keys
from eyeline.gui.app.parts import WindowParts
from eyeline.gui.app.workspaces import INSPECT
from eyeline.gui.state.many import MenuRequest

if TYPE_CHECKING:
    from eyeline.gui.inspection.controls import Controls
    from eyeline.gui.inspection.errors_panel import ErrorsPanel
    from eyeline.gui.inspection.inspector import Inspector
    from eyeline.gui.inspection.stepper import Stepper
    from eyeline.gui.review.view import ReviewView
    from eyeline.gui.services.video.track_editor import TrackEditor

T = TypeVar("T")


def once(build: Callable[[WindowParts], T]) -> Callable[[WindowParts], T]:
    """For something that several views share: it is built on first use, and kept with the window."""

    @wraps(build)
    def get(w: WindowParts) -> T:
        if build not in w.shared:
            w.shared[build] = build(w)
        return cast(T, w.shared[build])

    return get


@once
def track_editor(w: WindowParts) -> "TrackEditor":
    from eyeline.gui.services.video.track_editor import TrackEditor

    return TrackEditor(w.session, w.player.tracks, w.player.pause, w)


def open_accept_track(w: WindowParts) -> None:
    from eyeline.gui.dialogs.accept_track import AcceptTrackDialog

    if track := track_editor(w).selected_track():
        AcceptTrackDialog(track_editor(w), *track, w.player.place or 0, w).open()


def show_many_menu(w: WindowParts, request: MenuRequest) -> None:
    from eyeline.gui.dialogs.many.menu import show_menu

    show_menu(request, w.editor, w.runner, w)


def show_canvas_menu(w: WindowParts, own: Sequence[QAction], at: QPoint) -> None:
    from eyeline.gui.canvas.scopes import scopes_on

    scopes = scopes_on(w.session.faces.scene, w.canvas.viewport, w.session.selection.editable)
    show_many_menu(w, MenuRequest(at, None, scopes, own))


def open_export(w: WindowParts) -> None:
    from eyeline.gui.dialogs.formats.export import ExportDialog

    ExportDialog(w.session, w).open()


def open_scheme(w: WindowParts) -> object:
    from eyeline.gui.dialogs.scheme import SchemeDialog

    (dialog := SchemeDialog(w.session, w)).open()
    return dialog


def open_attributes(w: WindowParts) -> None:
    from eyeline.gui.dialogs.attributes.definitions import AttributesDialog

    AttributesDialog(w.attributes, free_keys(w), w).open()


def open_set_value(w: WindowParts) -> None:
    from eyeline.gui.dialogs.attributes.set_value import SetValueDialog

    SetValueDialog(w.attributes, w).open()


def open_deal(w: WindowParts) -> object:
    from eyeline.gui.dialogs.colleagues.deal import DealDialog

    dialog = DealDialog(w.session, w.image_list, w)
    dialog.share_listed.connect(lambda where: review_grid(w).controls.filter_every_stage(where))
    dialog.open()
    return dialog


def open_merge(w: WindowParts) -> object:
    from eyeline.gui.dialogs.colleagues.merge import MergeDialog

    if not isinstance(dialog := w.shared.get(MergeDialog), MergeDialog):
        dialog = w.shared[MergeDialog] = MergeDialog(w.session, w)
        dialog.finished.connect(lambda: w.shared.pop(MergeDialog, None))
        dialog.accepted.connect(w.commands["label"].trigger)
    dialog.show()
    dialog.activateWindow()
    return dialog


def open_split(w: WindowParts) -> None:
    from eyeline.gui.dialogs.attributes.split import SplitDialog

    SplitDialog(w.session, w).show()


def focus_search(w: WindowParts) -> None:
    from eyeline.gui.panels.images import ImagesPanel

    if isinstance(panel := w.docks["images"].reveal(), ImagesPanel):
        panel.search.setFocus(Qt.FocusReason.ShortcutFocusReason)


def focus_note(w: WindowParts) -> None:
    from eyeline.gui.panels.face import FacePanel

    if isinstance(panel := w.docks["face"].reveal(), FacePanel):
        panel.image_note.setFocus()


def focus_head(w: WindowParts) -> None:
    from eyeline.gui.panels.pose import PosePanel

    if isinstance(panel := w.docks["pose"].reveal(), PosePanel):
        panel.head.setFocus()


@once
def review_grid(w: WindowParts) -> "ReviewView":
    from eyeline.gui.review.view import ReviewView

    view = ReviewView(w.editor, w.runner, w.proposals, w)
    view.opened.connect(w.commands["label"].trigger)
    return view


def save_model(w: WindowParts) -> None:
    from eyeline.gui.dialogs import save_model

    save_model.save_model(w.session, w.teaching, w)


def open_training(w: WindowParts, page: int = 0) -> object:
    from eyeline.gui.dialogs.training import TrainingDialog

    if not isinstance(dialog := w.shared.get(TrainingDialog), TrainingDialog):
        dialog = w.shared[TrainingDialog] = TrainingDialog(w.session, w.runner, w)
        dialog.finished.connect(lambda: w.shared.pop(TrainingDialog, None))
    dialog.show_page(page)
    return dialog


def open_validation(w: WindowParts) -> object:
    return open_training(w, page=1)


@once
def inspector(w: WindowParts) -> "Inspector":
    from eyeline.gui.inspection.inspector import Inspector

    return Inspector(w.session, w.runner)


@once
def stepper(w: WindowParts) -> "Stepper":
    from eyeline.gui.inspection.stepper import Stepper

    made = Stepper(inspector(w))
    made.panel_wanted.connect(
        lambda name: None if w.workspaces.are_plots_enlarged else w.docks[name].reveal()
    )
    return made


@once
def scoring_bar(w: WindowParts) -> "Controls":
    from eyeline.gui.inspection.controls import Controls

    return Controls(inspector(w))


@once
def errors_panel(w: WindowParts) -> "ErrorsPanel":
    from eyeline.gui.inspection.errors_panel import ErrorsPanel

    panel = ErrorsPanel(inspector(w), w.commands)
    panel.room_wanted.connect(w.workspaces.enlarge_plots)
    return panel


def open_errors(w: WindowParts) -> "ErrorsPanel":
    w.docks["errors"].reveal()
    return errors_panel(w)


def open_level2(w: WindowParts) -> None:
    from eyeline.gui.explain.sweep_panel import SweepPanel

    w.workspaces.show(INSPECT)
    if isinstance(panel := w.docks["sweep"].reveal(), SweepPanel):
        panel.setCurrentIndex(0)


def list_suspects(w: WindowParts) -> None:
    from eyeline.core.evaluation.selection import SUSPECTS

    w.docks["faces"].reveal()
    inspector(w).select(SUSPECTS)


def list_all_faces(w: WindowParts) -> None:
    from eyeline.core.evaluation.selection import ALL

    inspector(w).select(ALL)


def step_through_faces(w: WindowParts, by: int) -> None:
    w.workspaces.show(INSPECT)
    stepper(w).step(by)


def export_report(w: WindowParts) -> None:
    w.docks["errors"].content()
    inspector(w).when_current(errors_panel(w).save_report)


def open_model_dialog(w: WindowParts) -> None:
    from eyeline.gui.dialogs.onnx_model import OnnxModelDialog

    OnnxModelDialog(w.session, w.runner, w).open()


def open_run_dialog(w: WindowParts) -> None:
    from eyeline.gui.dialogs.run import RunDialog

    RunDialog(w.session, w.runner, w).open()

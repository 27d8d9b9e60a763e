"""Opens dialogs and windows. Each function imports its view, so that it loads only when first used."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, cast

from eyeline.gui.app.workspace import Workspace

T = TypeVar("T")


def once(build: Callable[[Workspace], T]) -> Callable[[Workspace], T]:
    """For something that several views share: it is built on first use, and kept with the window."""

    @wraps(build)
    def get(w: Workspace) -> T:
        if build not in w.shared:
            w.shared[build] = build(w)
        return cast(T, w.shared[build])

    return get


def open_export(w: Workspace) -> None:
    from eyeline.gui.dialogs.export import ExportDialog

    ExportDialog(w.session, w).open()


def focus_search(w: Workspace) -> None:
    from eyeline.gui.panels.images import focus_search

    focus_search(w)


def focus_note(w: Workspace) -> None:
    from eyeline.gui.panels.face import focus_note

    focus_note(w)


def confirm_all(w: Workspace) -> None:
    from eyeline.gui.dialogs.confirm import confirm_all

    confirm_all(w)


def move_to_copies(w: Workspace) -> None:
    from eyeline.gui.dialogs.confirm import move_to_copies

    move_to_copies(w)


def focus_head(w: Workspace) -> None:
    from eyeline.gui.panels.pose import focus_head

    focus_head(w)


def accept_pose(w: Workspace) -> None:
    from eyeline.gui.services.pose_editor import accept_pose

    accept_pose(w)


def open_review(w: Workspace) -> None:
    from eyeline.gui.dialogs.review import open_review

    open_review(w)


def start_blind_sample(w: Workspace) -> None:
    from eyeline.gui.dialogs.blind_sample import start_blind_sample

    start_blind_sample(w)


def open_training(w: Workspace, page: int = 0) -> object:
    from eyeline.gui.dialogs.training import TrainingDialog

    if not isinstance(dialog := w.shared.get(TrainingDialog), TrainingDialog):
        dialog = w.shared[TrainingDialog] = TrainingDialog(w.session, w.runner, w)
        dialog.finished.connect(lambda: w.shared.pop(TrainingDialog, None))
    dialog.show_page(page)
    return dialog


def open_validation(w: Workspace) -> object:
    return open_training(w, page=1)


def open_inspection(w: Workspace) -> None:
    from eyeline.gui.inspection.window import open_inspection

    open_inspection(w)


def open_suspects(w: Workspace) -> None:
    from eyeline.gui.inspection.window import open_suspects

    open_suspects(w)


def open_studies(w: Workspace) -> None:
    from eyeline.gui.inspection.window import open_studies

    open_studies(w)


def next_face(w: Workspace) -> None:
    from eyeline.gui.inspection.stepping import next_face

    next_face(w)


def previous_face(w: Workspace) -> None:
    from eyeline.gui.inspection.stepping import previous_face

    previous_face(w)


def export_report(w: Workspace) -> None:
    from eyeline.gui.inspection.window import export_report

    export_report(w)


def open_run_dialog(w: Workspace) -> None:
    from eyeline.gui.dialogs.run import RunDialog

    RunDialog(w.session.images, w.session.layers, w.runner, w).open()

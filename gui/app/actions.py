"""Every action, once. Menus, the toolbar, keys and the shortcut sheet are all built from this table."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eyeline.gui.app.window import MainWindow

Handler = Callable[["MainWindow"], object]


@dataclass(frozen=True)
class Action:
    """`menu` is a menu's title, and a number after it starts a new group there.

    An action with an icon is on the toolbar. Keys `on_canvas` work only while the picture has the focus,
    since other controls need them.
    """

    name: str
    menu: str
    text: str
    run: Handler
    keys: tuple[str, ...] = ()
    icon: str = ""
    enabled: Handler = lambda w: w.session.image
    checked: Handler | None = None
    on_canvas: bool = False
    in_menu: bool = True
    repeats: bool = False


def call(target: str) -> Handler:
    """A function of the main window, named as "module:function" and imported on first use."""
    return lambda w: pkgutil.resolve_name(target)(w)


def always(w: "MainWindow") -> bool:
    return True


def has_editable_face(w: "MainWindow") -> bool:
    return w.session.selected is not None and w.session.scene.is_editable(w.session.selected)


def is_on_clip(w: "MainWindow") -> bool:
    return w.player.place is not None


def _toggle_numbered(w: "MainWindow") -> None:
    w.player.set_sampling(w.player.sampling._replace(numbered=not w.player.sampling.numbered))


def _option(name: str, menu: str, text: str, *keys: str) -> Action:
    def toggle(w: "MainWindow") -> None:
        w.options.set(name, not w.options[name])

    return Action(name, menu, text, toggle, keys, enabled=always, checked=lambda w: w.options[name])


def _nudge(key: str, across: int, down: int, modifier: str, pixels: float) -> Action:
    return Action(
        f"nudge {modifier}{key}",
        "Face 9",
        f"Nudge the eye or face by {pixels:g} px",
        lambda w: w.editor.nudge(across * pixels, down * pixels, w.canvas.upright_roll),
        (modifier + key,),
        enabled=has_editable_face,
        on_canvas=True,
        in_menu=False,
        repeats=True,
    )


def _turn(w: "MainWindow", degrees: float) -> None:
    w.canvas.set_turn(w.canvas.viewport.turn + degrees)


_ARROWS = (("Left", -1, 0), ("Right", 1, 0), ("Up", 0, -1), ("Down", 0, 1))

MENUS = ("File", "Edit", "Image", "Face", "Video", "Estimate", "Inspect", "View", "Help")
CONTEXT_MENU = ("turn_over", "hide_eye", "ignore", "delete", "reject", "fit")

# fmt: off
ACTIONS = (
    Action("open_folder", "File", "Open folder…", lambda w: w.opener.choose_folder(), ("Ctrl+O",),
           "folder-open-outline", always),
    Action("open_images", "File", "Open images or a video…", lambda w: w.opener.choose_images(),
           ("Ctrl+Shift+O",), enabled=always),
    Action("open_demo", "File", "Open the demo", lambda w: w.opener.open_demo(), enabled=always),
    Action("import", "File 2", "Import labels…", call("eyeline.gui.app.import_offer:open_import"),
           ("Ctrl+Shift+I",)),
    Action("export", "File 2", "Export…", call("eyeline.gui.dialogs.export:open_export"), ("Ctrl+E",),
           "export"),
    Action("restore", "File 3", "Restore a backup…", lambda w: w.opener.choose_backup(), enabled=always),
    Action("quit", "File 9", "Quit", lambda w: w.close(), ("Ctrl+Q",), enabled=always),

    Action("undo", "Edit", "Undo", lambda w: w.editor.undo(), ("Ctrl+Z",), "undo",
           lambda w: w.session.history.undoable or w.editor.first_eye, repeats=True),
    Action("redo", "Edit", "Redo", lambda w: w.session.redo(), ("Ctrl+Shift+Z", "Ctrl+Y"), "redo",
           lambda w: w.session.history.redoable, repeats=True),
    Action("cancel", "Edit 2", "Cancel the click, drag or selection", lambda w: w.escape(), ("Esc",)),
    _option("advance", "Edit 3", "Advance after the second click"),

    Action("previous", "Image", "Previous image", lambda w: w.navigator.step(-1), ("A",), "chevron-left",
           repeats=True),
    Action("next", "Image", "Next image", lambda w: w.navigator.step(1), ("D",), "chevron-right",
           repeats=True),
    Action("next_undone", "Image", "Next image not done", lambda w: w.navigator.next_not_done(), ("N",)),
    Action("search", "Image", "Search the list", call("eyeline.gui.panels.images:focus_search"), ("/",)),
    Action("done_next", "Image 2", "Done and next", lambda w: w.navigator.finish(accept=False), ("Space",),
           "check"),
    Action("done", "Image 2", "Done", lambda w: w.editor.toggle_done(), ("Shift+Space",),
           checked=lambda w: w.session.scene.marks.done),
    Action("flag", "Image 2", "Flagged", lambda w: w.editor.toggle_flagged(), ("F",),
           checked=lambda w: w.session.scene.marks.flagged),
    Action("note", "Image 2", "Write a note", call("eyeline.gui.panels.face:focus_note"), ("M",)),
    Action("confirm", "Image 3", "Confirm the labels on this changed picture", lambda w: w.editor.confirm(),
           ("Shift+C",)),
    Action("confirm_all", "Image 3", "Confirm all…", call("eyeline.gui.dialogs.confirm:confirm_all")),
    Action("to_copies", "Image 3", "Move missing images’ labels to their copies…",
           call("eyeline.gui.dialogs.confirm:move_to_copies")),

    Action("next_face", "Face", "Next face", lambda w: w.editor.step_face(1), ("Tab",), on_canvas=True),
    Action("previous_face", "Face", "Previous face", lambda w: w.editor.step_face(-1), ("Shift+Tab",),
           on_canvas=True),
    Action("right_eye", "Face", "Select the right eye",
           lambda w: w.session.select(w.session.selected, "right"), ("1",), enabled=has_editable_face),
    Action("left_eye", "Face", "Select the left eye",
           lambda w: w.session.select(w.session.selected, "left"), ("2",), enabled=has_editable_face),
    Action("turn_over", "Face 2", "Turn the face over", lambda w: w.editor.turn_over(), ("U",),
           enabled=has_editable_face),
    Action("hide_eye", "Face 2", "Mark the eye hidden or visible", lambda w: w.editor.toggle_hidden(), ("H",),
           enabled=has_editable_face),
    Action("ignore", "Face 2", "Ignored", lambda w: w.editor.toggle_ignored(), ("I",),
           enabled=has_editable_face, checked=lambda w: w.session.selected and w.session.selected.ignored),
    Action("delete", "Face 2", "Delete the face", lambda w: w.editor.delete(), ("Del", "Backspace"),
           enabled=has_editable_face),
    Action("label_pose", "Face 3", "Turn the wire head", call("eyeline.gui.panels.pose:focus_head"), ("T",)),
    Action("accept_pose", "Face 3", "Accept the estimated pose",
           call("eyeline.gui.services.pose_editor:accept_pose"),
           ("Y",)),
    *(_nudge(*arrow, *step) for step in (("", 1), ("Alt+", 0.1), ("Shift+", 10)) for arrow in _ARROWS),

    Action("play", "Video", "Play or pause", lambda w: w.player.toggle(), ("V",), enabled=is_on_clip),
    Action("carry", "Video 2", "Carry the face forward", lambda w: w.carrier.carry(1), ("Ctrl+Right",),
           enabled=is_on_clip),
    Action("carry_back", "Video 2", "Carry the face back", lambda w: w.carrier.carry(-1), ("Ctrl+Left",),
           enabled=is_on_clip),
    Action("numbered", "Video 3", "Numbered images are a clip", _toggle_numbered,
           checked=lambda w: w.player.sampling.numbered),

    Action("run_dialog", "Estimate", "Run an estimator…", lambda w: w.show_run_dialog(), ("Ctrl+R",), "tune"),
    Action("run_image", "Estimate", "Run on this image", lambda w: w.run_again(everything=False), ("R",),
           "play-outline"),
    Action("run_all", "Estimate", "Run on all images", lambda w: w.run_again(everything=True), ("Shift+R",),
           "fast-forward-outline"),
    Action("stop", "Estimate", "Cancel the run", lambda w: w.runner.cancel(), ("Ctrl+.",),
           enabled=lambda w: w.runner.progress),
    _option("proposals", "Estimate 2", "Propose eyes"),
    Action("accept", "Estimate 2", "Accept proposals, done and next",
           lambda w: w.navigator.finish(accept=True), ("W",), "check-all"),
    Action("reject", "Estimate 2", "Reject the selected proposal, or all", lambda w: w.editor.reject(),
           ("X",), enabled=lambda w: w.session.scene.proposals),
    Action("propose_here", "Estimate 2", "Propose the face under the pointer",
           lambda w: w.proposals.propose_at(w.canvas.pointed_at), ("P",), in_menu=False),
    Action("review", "Estimate 2", "Review proposals in a grid…",
           call("eyeline.gui.dialogs.review:open_review"),
           ("G",), "view-grid-outline"),
    Action("blind", "Estimate 3", "Blind mode", lambda w: w.session.set_blind(not w.session.blind), ("B",),
           "eye-off-outline", always, lambda w: w.session.blind),
    Action("blind_sample", "Estimate 3", "Label a random sample blind…",
           call("eyeline.gui.dialogs.blind_sample:start_blind_sample")),
    Action("train", "Estimate 4", "Train a pose model…", call("eyeline.gui.dialogs.training:open_training")),
    Action("cross_validate", "Estimate 4", "Cross-validate a pose model…",
           call("eyeline.gui.dialogs.training:open_validation")),

    Action("inspect", "Inspect", "Figures and plots…", call("eyeline.gui.inspection.window:open_inspection"),
           ("Ctrl+J",), "chart-bar"),
    Action("suspects", "Inspect", "Suspect labels…", call("eyeline.gui.inspection.window:open_suspects")),
    Action("studies", "Inspect", "Studies…", call("eyeline.gui.inspection.window:open_studies")),
    Action("next_listed", "Inspect 2", "Next listed face, worst first",
           call("eyeline.gui.inspection.stepping:next_face"), ("J",), repeats=True),
    Action("previous_listed", "Inspect 2", "Previous listed face",
           call("eyeline.gui.inspection.stepping:previous_face"), ("K",), repeats=True),
    Action("report", "Inspect 3", "Save a report…", call("eyeline.gui.inspection.window:export_report")),

    Action("fit", "View", "Fit the window", lambda w: w.canvas.fit(), ("Ctrl+F",), "fit-to-screen-outline"),
    Action("actual", "View", "Actual pixels", lambda w: w.canvas.show_actual_pixels(), ("Ctrl+0",)),
    Action("zoom_in", "View", "Zoom in", lambda w: w.canvas.zoom_by(1.5), ("+", "=", "Ctrl++"), repeats=True),
    Action("zoom_out", "View", "Zoom out", lambda w: w.canvas.zoom_by(1 / 1.5), ("-", "Ctrl+-"),
           repeats=True),
    Action("turn_left", "View 2", "Turn the view left", lambda w: _turn(w, -90), ("Q",)),
    Action("turn_right", "View 2", "Turn the view right", lambda w: _turn(w, 90), ("E",)),
    _option("loupe", "View 3", "Loupe", "L"),
    _option("pose", "View 3", "Pose axes", "O"),
    _option("circles", "View 3", "Matching circles", "C"),
    Action("panels", "View 9", "Hide or show the panels", lambda w: w.toggle_panels(), ("Z",),
           enabled=always),
    Action("reset_layout", "View 9", "Reset the panels",
           call("eyeline.gui.app.docks:arrange"), enabled=always),

    Action("shortcuts", "Help", "Keys and mouse", call("eyeline.gui.app.help:show_shortcuts"), ("F1", "?"),
           "keyboard-outline", always),
    Action("about", "Help", "About Eyeline", call("eyeline.gui.app.help:show_about"), enabled=always),
)
# fmt: on

"""Every action, once. Menus, the toolbar, keys and the shortcut sheet are all built from this table."""

from eyeline.core import DEFAULT_ESTIMATOR
from eyeline.gui.app import views
from eyeline.gui.app.action import (
    Action,
    Handler,
    Need,
    always,
    has_editable_face,
    has_points,
    has_scheme,
    is_on_clip,
)
from eyeline.gui.app.appearance import choose_theme
from eyeline.gui.app.attribute_keys import keyed_attributes
from eyeline.gui.app.help import show_about, show_shortcuts
from eyeline.gui.app.offers.import_offer import open_import
from eyeline.gui.app.offers.proposer_offers import open_proposer_dialog
from eyeline.gui.app.parts import WindowParts
from eyeline.gui.app.workspaces import INSPECT, LABEL, REVIEW
from eyeline.gui.dialogs.confirm import confirm_all, move_to_copies
from eyeline.gui.widgets import theme


def _workspace(name: str, text: str, *keys: str, also: str) -> Action:
    def show(w: WindowParts) -> None:
        w.workspaces.show(name)

    def is_shown(w: WindowParts) -> bool:
        return w.workspaces.current == name

    return Action(
        name, "View 0", text, show, keys, enabled=always, checked=is_shown, also=f"workspace {also}"
    )


def _once_chosen(run: Handler) -> Handler:
    """For keys that are often pressed by mistake: they pass over a face that has selected itself."""

    def guarded(w: WindowParts) -> None:
        if w.session.selection.chosen:
            run(w)
        else:
            w.session.messages.say("Nothing was changed. Press Tab or click a point first, to pick the face.")

    return guarded


def _option(name: str, menu: str, text: str, *keys: str) -> Action:
    def is_on(w: WindowParts) -> bool:
        return w.session.options[name]

    def toggle(w: WindowParts) -> None:
        w.session.options.set(name, not is_on(w))

    return Action(name, menu, text, toggle, keys, enabled=always, checked=is_on)


def _theme(choice: str, text: str) -> Action:
    def is_chosen(w: WindowParts) -> bool:
        return theme.chosen() == choice

    name = f"{choice}_theme"
    return Action(name, "View 8", text, lambda w: choose_theme(choice), enabled=always, checked=is_chosen)


def _nudge(key: str, across: int, down: int, modifier: str, pixels: float) -> Action:
    return Action(
        f"nudge {modifier}{key}",
        "Face 9",
        f"Nudge the selection by {pixels:g} px",
        _once_chosen(lambda w: w.editor.nudge(across * pixels, down * pixels, w.canvas.upright_roll)),
        (modifier + key,),
        enabled=has_editable_face,
        on_canvas=True,
        in_menu=False,
        repeats=True,
    )


def _turn(w: WindowParts, degrees: float) -> None:
    w.canvas.set_turn(w.canvas.viewport.turn + degrees)


def _escape(w: WindowParts) -> None:
    if w.workspaces.current == REVIEW:
        w.workspaces.show(LABEL)
    elif w.workspaces.current == INSPECT and not (w.editor.is_placing or w.session.selection.landmark):
        views.list_all_faces(w)
    else:
        w.editor.cancel()
    w.canvas.setFocus()


def _find_action(w: WindowParts) -> None:
    from eyeline.gui.dialogs.find_action import Entry, FindAction

    entries = [
        Entry(x.text, x.menu.split()[0], x.key_text, w.commands[x.name].trigger, x.obstacle(w), x.also)
        for x in ACTIONS
        if x.in_menu and x.name != "find"
    ]
    entries += [Entry(f"{dock.windowTitle()} panel", "View", "", dock.reveal) for dock in w.docks.values()]
    FindAction(entries, w).show()


def _welcome(w: WindowParts) -> None:
    w.session.options.set("welcome", True)
    w.workspaces.show(LABEL)
    w.opener.open_demo()


def _label_blind(w: WindowParts) -> None:
    w.workspaces.show(LABEL)
    w.blind_sample.start()


def _run_again(w: WindowParts, everything: bool) -> None:
    """With the current run's estimator and parameters."""
    run, image = w.session.layers.run, w.session.images.current
    images = [image] if image and not everything else None
    if run and run.estimator:
        w.runner.start_like(run, images)
    else:
        w.runner.start(DEFAULT_ESTIMATOR, images=images)


def _show_shortcuts(w: WindowParts) -> None:
    keys = {attribute.name: key for key, attribute in keyed_attributes(w).items()}
    show_shortcuts(w, shortcut_sections() | ({"Attributes": keys} if keys else {}))


_ARROWS = (("Left", -1, 0), ("Right", 1, 0), ("Up", 0, -1), ("Down", 0, 1))

MENUS = ("File", "Edit", "Image", "Face", "Points", "Video", "Estimate", "Inspect", "View", "Help")
CONTEXT_MENU = ("turn_over", "hide_eye", "ignore", "delete", "reject", "fit")
_HISTORY, _RUN = {"undo": "Undo", "redo": "Redo"}, {"run_dialog": "Estimate"}
_FILES = {"open_folder": "Open", "export": "Export"}
# Groups of actions, with the word on each one's button.
TOOLBARS = {
    LABEL: (
        _FILES,
        _HISTORY,
        {"previous": "Previous", "next": "Next", "done_next": "Done", "accept": "Accept"},
        _RUN | {"blind": "Blind", "fit": "Fit"},
    ),
    REVIEW: (_FILES, _HISTORY, _RUN),
    INSPECT: (_RUN,),
}

# fmt: off
ACTIONS = (
    Action("open_folder", "File", "Open folder…", lambda w: w.opener.choose_folder(), ("Ctrl+O",),
           "folder-open-outline", always),
    Action("open_images", "File", "Open images or a video…", lambda w: w.opener.choose_images(),
           ("Ctrl+Shift+O",), enabled=always),
    Action("open_demo", "File", "Open the demo", lambda w: w.opener.open_demo(), enabled=always),
    Action("import", "File 2", "Import labels…", open_import, ("Ctrl+Shift+I",)),
    Action("export", "File 2", "Export…", views.open_export, ("Ctrl+E",), "export"),
    Action("restore", "File 3", "Restore a backup…", lambda w: w.opener.choose_backup(), enabled=always),
    Action("quit", "File 9", "Quit", lambda w: w.close(), ("Ctrl+Q",), enabled=always),

    Action("undo", "Edit", "Undo", lambda w: w.editor.undo(), ("Ctrl+Z",), "undo",
           lambda w: w.session.edits.history.undoable or w.editor.first_eye, repeats=True),
    Action("redo", "Edit", "Redo", lambda w: w.session.edits.redo(), ("Ctrl+Shift+Z", "Ctrl+Y"), "redo",
           lambda w: w.session.edits.history.redoable, repeats=True),
    Action("cancel", "Edit 2", "Cancel the click, drag or selection", _escape, ("Esc",)),
    Action("attributes", "Edit 3", "Attributes…", views.open_attributes),
    Action("set_value", "Edit 3", "Set an attribute on the selected images…", views.open_set_value,
           enabled=Need("Define one under Edit > Attributes first.", lambda w: w.attributes.all)),
    Action("split", "Edit 3", "Split into train, val and test…", views.open_split),
    Action("deal", "Edit 3", "Deal images to people…", views.open_deal),
    Action("merge", "Edit 3", "Merge two layers…", views.open_merge),
    _option("advance", "Edit 4", "Advance after the second click"),

    Action("previous", "Image", "Previous image", lambda w: w.navigator.step(-1), ("A",), "chevron-left",
           repeats=True),
    Action("next", "Image", "Next image", lambda w: w.navigator.step(1), ("D",), "chevron-right",
           repeats=True),
    Action("next_undone", "Image", "Next image not done", lambda w: w.navigator.next_not_done(), ("N",)),
    Action("search", "Image", "Search the list", views.focus_search, ("/",)),
    Action("done_next", "Image 2", "Done and next", lambda w: w.navigator.finish(accept=False), ("Space",),
           "check"),
    Action("done", "Image 2", "Done", lambda w: w.editor.toggle_done(), ("Shift+Space",),
           checked=lambda w: w.session.faces.scene.marks.done),
    Action("flag", "Image 2", "Flagged", lambda w: w.editor.toggle_flagged(), ("F",),
           checked=lambda w: w.session.faces.scene.marks.flagged),
    Action("note", "Image 2", "Write a note", views.focus_note, ("M",)),
    Action("confirm", "Image 3", "Confirm the labels on this changed picture", lambda w: w.editor.confirm(),
           ("Shift+C",)),
    Action("confirm_all", "Image 3", "Confirm all…", lambda w: confirm_all(w.session, w)),
    Action("to_copies", "Image 3", "Move missing images’ labels to their copies…",
           lambda w: move_to_copies(w.session, w)),

    Action("next_face", "Face", "Next face", lambda w: w.session.selection.step(1), ("Tab",), on_canvas=True),
    Action("previous_face", "Face", "Previous face", lambda w: w.session.selection.step(-1), ("Shift+Tab",),
           on_canvas=True),
    Action("right_eye", "Face", "Select the right eye",
           lambda w: w.session.selection.select_eye("right"), ("1",), enabled=has_editable_face),
    Action("left_eye", "Face", "Select the left eye",
           lambda w: w.session.selection.select_eye("left"), ("2",), enabled=has_editable_face),
    Action("turn_over", "Face 2", "Turn the face over", lambda w: w.editor.turn_over(), ("U",),
           enabled=has_editable_face),
    Action("hide_eye", "Face 2", "Mark the point hidden or visible",
           lambda w: w.editor.toggle_hidden(w.canvas.pointed_at), ("H",), enabled=has_editable_face),
    Action("ignore", "Face 2", "Ignored", lambda w: w.editor.toggle_ignored(), ("I",),
           enabled=has_editable_face, checked=lambda w: (face := w.session.selection.face) and face.ignored),
    Action("delete", "Face 2", "Delete the points or the face", _once_chosen(lambda w: w.editor.delete()),
           ("Del", "Backspace"), enabled=has_editable_face),
    Action("scheme", "Face 8", "Choose the points…", views.open_scheme),
    Action("label_pose", "Face 3", "Turn the wire head", views.focus_head, ("T",)),
    Action("accept_pose", "Face 3", "Accept the estimated pose", lambda w: w.editor.accept_pose(), ("Y",)),
    *(_nudge(*arrow, *step) for step in (("", 1), ("Alt+", 0.1), ("Shift+", 10)) for arrow in _ARROWS),

    Action("next_point", "Points", "Next point", lambda w: w.session.selection.step_point(1), (".",),
           enabled=has_points, repeats=True),
    Action("previous_point", "Points", "Previous point", lambda w: w.session.selection.step_point(-1), (",",),
           enabled=has_points, repeats=True),
    Action("skip_point", "Points", "Skip to the next absent point", lambda w: w.editor.points.skip(), ("S",),
           enabled=has_scheme),
    Action("all_points", "Points", "Select every point",
           lambda w: w.session.selection.select_points(range(len(w.session.faces.scene.scheme))), ("Ctrl+A",),
           enabled=has_points, on_canvas=True),
    Action("lay_shape", "Points 2", "Lay down or refit the mean shape", lambda w: w.editor.points.lay_shape(),
           ("Shift+S",), enabled=has_scheme),
    Action("keep_points", "Points 2", "Keep untouched points as labels",
           _once_chosen(lambda w: w.editor.points.keep()),
           ("Return", "Enter"), enabled=has_points, on_canvas=True),
    Action("space_points", "Points 2", "Space evenly along the line",
           lambda w: w.editor.points.space_evenly(), ("Shift+E",), enabled=has_points),

    Action("play", "Video", "Play or pause", lambda w: w.player.toggle(), ("V",), enabled=is_on_clip),
    Action("carry", "Video 2", "Carry the face forward", lambda w: w.carrier.carry(1), ("Ctrl+Right",),
           enabled=is_on_clip),
    Action("carry_back", "Video 2", "Carry the face back", lambda w: w.carrier.carry(-1), ("Ctrl+Left",),
           enabled=is_on_clip),
    Action("accept_track", "Video 3", "Accept the track…", views.open_accept_track, ("Shift+W",),
           enabled=is_on_clip),
    Action("interpolate", "Video 3", "Interpolate the pose between key frames",
           lambda w: views.track_editor(w).interpolate(), ("Shift+Y",), enabled=is_on_clip),
    Action("uncertain", "Video 4", "Next least certain frame",
           lambda w: views.track_editor(w).next_uncertain(), ("Ctrl+Down",), enabled=is_on_clip),
    Action("uncertain_back", "Video 4", "Previous least certain frame",
           lambda w: views.track_editor(w).previous_uncertain(), ("Ctrl+Up",), enabled=is_on_clip),
    Action("clip_plots", "Video 5", "Show or hide the plots against time",
           lambda w: w.workspaces.fold_or_unfold("timeline"), enabled=is_on_clip, also="timeline"),
    Action("numbered", "Video 5", "Numbered images are a clip",
           lambda w: w.player.set_sampling(numbered=not w.player.sampling.numbered),
           checked=lambda w: w.player.sampling.numbered),

    Action("run_dialog", "Estimate", "Run an estimator…", views.open_run_dialog, ("Ctrl+R",), "play-outline"),
    Action("onnx_model", "Estimate", "Describe an ONNX model…", views.open_model_dialog),
    Action("run_image", "Estimate", "Run on this image", lambda w: _run_again(w, everything=False), ("R",)),
    Action("run_all", "Estimate", "Run on all images", lambda w: _run_again(w, everything=True),
           ("Shift+R",)),
    Action("stop", "Estimate", "Cancel the run", lambda w: w.runner.cancel(), ("Ctrl+.",),
           enabled=Need("No estimator is running.", lambda w: w.runner.progress)),
    _option("proposals", "Estimate 2", "Propose labels"),
    Action("proposer", "Estimate 2", "Choose what proposes…", open_proposer_dialog),
    Action("accept", "Estimate 2", "Accept proposals, done and next",
           lambda w: w.navigator.finish(accept=True), ("W",), "check-all"),
    Action("reject", "Estimate 2", "Reject the selected proposal, or all", lambda w: w.editor.reject(),
           ("X",),
           enabled=Need("This image has no proposal.", lambda w: w.session.faces.scene.proposals)),
    Action("propose_here", "Estimate 2", "Propose the face under the pointer",
           lambda w: w.proposals.propose_at(w.canvas.pointed_at), ("P",), in_menu=False),
    Action("blind", "Estimate 3", "Blind mode",
           lambda w: w.session.layers.set_blind(not w.session.layers.blind),
           ("B",), "eye-off-outline", always, lambda w: w.session.layers.blind),
    Action("blind_sample", "Estimate 3", "Label a random sample blind…", _label_blind),
    Action("learn", "Estimate 4", "Learn from my labels",
           lambda w: w.teaching.stop() if w.teaching.is_on else w.teaching.start(),
           checked=lambda w: w.teaching.is_on),
    Action("next_to_teach", "Estimate 4", "Next image to teach", lambda w: w.proposals.show_most_telling(),
           ("Shift+N",)),
    Action("save_model", "Estimate 4", "Save model…", views.save_model,
           enabled=Need("Choose Estimate > Learn from my labels first.", lambda w: w.teaching.taught)),
    Action("train", "Estimate 5", "Train a pose model…", views.open_training),
    Action("cross_validate", "Estimate 5", "Cross-validate a pose model…", views.open_validation),

    Action("histograms", "Inspect", "Error histograms", lambda w: views.open_errors(w).show_histograms(),
           also="figures plots score evaluate"),
    Action("level2", "Inspect", "Level 2 sequence", views.open_level2, also="sweep why explain"),
    Action("suspects", "Inspect", "Suspect labels", views.list_suspects, also="mistakes wrong"),
    Action("studies", "Inspect", "Studies", lambda w: views.open_errors(w).show_studies(), also="parameter"),
    Action("enlarge", "Inspect", "Enlarge the plots",
           lambda w: w.workspaces.enlarge_plots(not w.workspaces.are_plots_enlarged),
           enabled=Need("Go to Inspect first.", lambda w: w.workspaces.current == INSPECT),
           checked=lambda w: w.workspaces.are_plots_enlarged),
    Action("next_listed", "Inspect 2", "Next listed face, worst first",
           lambda w: views.step_through_faces(w, 1), ("J",), repeats=True),
    Action("previous_listed", "Inspect 2", "Previous listed face",
           lambda w: views.step_through_faces(w, -1), ("K",), repeats=True),
    Action("report", "Inspect 3", "Save a report…", views.export_report),

    _workspace(LABEL, "Label", "Ctrl+1", also="mark annotate"),
    _workspace(REVIEW, "Review", "Ctrl+2", "G", also="grid proposals"),
    _workspace(INSPECT, "Inspect", "Ctrl+3", "Ctrl+J", also="figures plots errors"),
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
    _theme("system", "Follow the system’s theme"),
    _theme("light", "Light theme"),
    _theme("dark", "Dark theme"),
    Action("panels", "View 9", "Hide or show the panels", lambda w: w.workspaces.toggle_panels(), ("Z",),
           enabled=always),
    _option("movable", "View 9", "Let the panels be moved"),
    Action("reset_layout", "View 9", "Reset this workspace’s layout", lambda w: w.workspaces.reset(),
           enabled=always, also="panels docks"),

    Action("find", "Help", "Find an action…", _find_action, ("Ctrl+K",), "magnify", always),
    Action("shortcuts", "Help", "Keys and mouse", _show_shortcuts, ("F1", "?"), enabled=always,
           also="shortcuts"),
    Action("welcome", "Help", "Welcome", _welcome, enabled=always, also="demo start"),
    Action("about", "Help", "About Eyeline", show_about, enabled=always),
)
# fmt: on


def shortcut_sections() -> dict[str, dict[str, str]]:
    """Menu, then what is done, then the keys."""
    sections: dict[str, dict[str, str]] = {}
    for action in (action for action in ACTIONS if action.keys):
        keys = action.key_text
        if action.name.startswith("nudge"):  # one line stands for the four directions
            keys = keys.replace("Left", "Arrows")
        sections.setdefault(action.menu.split()[0], {}).setdefault(action.text.rstrip("…"), keys)
    return sections

"""What an action is, and the conditions for using one."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtGui import QKeySequence

from eyeline.core import EYES
from eyeline.gui.app.parts import WindowParts
from eyeline.gui.app.workspaces import REVIEW

Handler = Callable[[WindowParts], object]


@dataclass(frozen=True)
class Need:
    """A condition for an action, and what to tell the user while it is not met."""

    lack: str
    is_met: Handler

    def __call__(self, w: WindowParts) -> object:
        return self.is_met(w)


has_image = Need("Open a folder first.", lambda w: w.session.images.current)
has_editable_face = Need("Select a label or a proposal first.", lambda w: w.session.selection.editable)
has_scheme = Need(
    "This layer has only eyes. See Face > Choose the points.", lambda w: w.session.faces.scene.scheme != EYES
)
has_points = Need("Select a face that has points.", lambda w: has_scheme(w) and has_editable_face(w))
is_on_clip = Need("Open a video first.", lambda w: w.player.is_on_clip)

_PICTURE_MENUS = ("Image", "Face", "Points", "Video")
_ALSO_ON_THE_PICTURE = {
    *("run_image", "accept", "reject", "propose_here", "next_to_teach"),
    *("fit", "actual", "zoom_in", "zoom_out", "turn_left", "turn_right", "panels"),
}


@dataclass(frozen=True)
class Action:
    """`menu` is a menu's title, and a number after it starts a new group there.

    Keys `on_canvas` work only while the picture has the focus, since other controls need them. `also` holds
    other words by which Ctrl+K finds the action.
    """

    name: str
    menu: str
    text: str
    run: Handler
    keys: tuple[str, ...] = ()
    icon: str = ""
    enabled: Handler = has_image
    checked: Handler | None = None
    on_canvas: bool = False
    in_menu: bool = True
    repeats: bool = False
    also: str = ""

    def obstacle(self, w: WindowParts) -> str:
        """Why it cannot be used now, if it cannot."""
        is_on_the_picture = self.menu.startswith(_PICTURE_MENUS) or self.name in _ALSO_ON_THE_PICTURE
        if is_on_the_picture and w.workspaces.current == REVIEW:
            return "Go to Label first: this works on the image there."
        if self.enabled(w):
            return ""
        return self.enabled.lack if isinstance(self.enabled, Need) else "There is nothing to do this to yet."

    @property
    def key_text(self) -> str:
        native = QKeySequence.SequenceFormat.NativeText
        return ", ".join(QKeySequence(key).toString(native) for key in self.keys)


def always(w: WindowParts) -> bool:
    return True

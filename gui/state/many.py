"""Many images or faces at once, and the context menu that any view can ask for on them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtGui import QAction

from eyeline.core import Face, Filter, Image, Layer


class Picked(NamedTuple):
    """Images, and their faces: those in `faces` by image id, or else all that pass `where`."""

    images: Sequence[Image]
    faces: Mapping[int, Sequence[Face]] | None = None
    where: Filter = Filter()


class Scope(NamedTuple):
    """`pick` runs on another thread, and only once something is to be done."""

    title: str
    pick: Callable[[], Picked]
    holds: Literal["images", "labels", "proposals"] = "images"
    run: Layer | None = None  # whose estimates are drawn with these faces, if that is not the current run

    @staticmethod
    def of_images(title: str, images: Iterable[Image], where: Filter | None = None) -> "Scope":
        """`where` has chosen the images, and its conditions on faces still choose among their faces."""
        on_faces = replace(where or Filter(), on_images=())
        title += f", faces with {on_faces.text}" if on_faces.on_faces else ""
        return Scope(title, lambda: Picked(list(images), where=on_faces))


class MenuRequest(NamedTuple):
    at: QPoint  # on the screen
    chosen: Scope | None  # its commands are in the menu itself
    others: Sequence[Scope] = ()  # each has a submenu
    own: Sequence[QAction] = ()  # the view's own, which come first


class Many(QObject):
    menu_requested = Signal(object)  # a MenuRequest

    def request_menu(self, request: MenuRequest) -> None:
        self.menu_requested.emit(request)

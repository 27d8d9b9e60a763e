"""Choosing a stretch of frames on the scrubber, for the context menu."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractSlider, QWidget

from eyeline.core import Filter, Image
from eyeline.core.wording import count_of
from eyeline.gui.services.player import Player
from eyeline.gui.services.session import Session
from eyeline.gui.state.many import MenuRequest, Picked, Scope
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import NO_MARGINS, row

HOW = "Hold Shift and drag to choose a stretch, and right-click for what can be done to it."


class Stretch(QWidget):
    """It lies over the scrubber. Without a stretch, a right click takes one from the current frame."""

    def __init__(self, scrubber: QAbstractSlider, session: Session, player: Player) -> None:
        super().__init__(scrubber)
        self._scrubber, self._session, self._player = scrubber, session, player
        self._ends: tuple[int, int] | None = None  # places in the clip, where the drag began and ended
        self._is_dragging = False
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        row(self, on=scrubber, margins=NO_MARGINS)
        scrubber.setToolTip(scrubber.toolTip().replace("</qt>", f"<br>{HOW}</qt>"))
        scrubber.installEventFilter(self)
        player.clip_changed.connect(lambda: self._set(None))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QContextMenuEvent):
            self._offer(self._place_at(event.x()), event.globalPos())
            return True
        if not isinstance(event, QMouseEvent):
            return False
        place = self._place_at(event.position().x())
        if event.button() == Qt.MouseButton.LeftButton and event.type() != QEvent.Type.MouseButtonRelease:
            self._is_dragging = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._set((place, place) if self._is_dragging else None)
        elif self._is_dragging and self._ends and event.buttons() & Qt.MouseButton.LeftButton:
            self._set((self._ends[0], place))
        return self._is_dragging or not event.buttons() & Qt.MouseButton.LeftButton

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._ends:
            (first, last), width = sorted(self._ends), self.width() / (self._scrubber.maximum() + 1)
            (shade := QColor(theme.colours().accent)).setAlpha(70)
            with QPainter(self) as painter:
                painter.setPen(QColor(theme.colours().accent))
                painter.setBrush(shade)
                painter.drawRect(QRectF(first * width, 0, (last - first + 1) * width - 1, self.height() - 1))

    def _place_at(self, x: float) -> int:
        last = self._scrubber.maximum()
        return min(max(int(x / self.width() * (last + 1)), 0), last)

    def _set(self, ends: tuple[int, int] | None) -> None:
        self._ends = ends
        self.update()

    def _offer(self, place: int, at: QPoint) -> None:
        clip, every = self._player.frames, self._player.sampling.every
        if not clip:
            return
        self._player.pause()
        if not (self._ends and min(self._ends) <= place <= max(self._ends)):
            self._set((self._player.place or 0, place))
        first, last = sorted(self._ends or ())
        frames, whole = clip[first + -first % every : last + 1 : every], clip[::every]
        span = f"frames {first:,} to {last:,}"
        chosen = Scope.of_images(f"{span.capitalize()} ({count_of(len(frames), 'frame')})", frames)
        others = [Scope.of_images(f"The whole clip ({count_of(len(whole), 'frame')})", whole)]
        if (face := self._session.selection.face) and face.person:
            others[:0] = (
                _of_person(face.person, span, frames),
                _of_person(face.person, "the whole clip", whole),
            )
        self._session.many.request_menu(MenuRequest(at, chosen, others))


def _of_person(person: str, span: str, frames: Sequence[Image]) -> Scope:
    picked = Picked(frames, where=Filter.of_person(person))
    return Scope(f'Labels of "{person}" in {span}', lambda: picked, "labels")

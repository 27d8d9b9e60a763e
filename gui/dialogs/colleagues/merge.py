"""Merging two layers: agreements at once, and then the disagreements one by one, worst first."""

from collections.abc import Callable, Collection
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QPushButton, QStackedWidget, QTableView, QWidget

from eyeline.core import Cancelled, EyelineError, Image, LayerMerge
from eyeline.core.face_table import Rows
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.labelling.merging.layer_merge import Choice, Disagreement, MergePlan
from eyeline.core.wording import count_of
from eyeline.gui.charts.text_table import set_up_rows
from eyeline.gui.dialogs.colleagues.comparison import Comparison
from eyeline.gui.dialogs.colleagues.disagreement_rows import DisagreementRows, image_ids_of
from eyeline.gui.dialogs.colleagues.merge_setup import MergeSetup
from eyeline.gui.dialogs.formats.controls import StatusLabel
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.lazy_cache import LazyCache
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task, TaskSlot
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import (
    NO_MARGINS,
    Dialog,
    Soon,
    button,
    column,
    described,
    plain_label,
    row,
    widget_of,
)

_CHOICES = {
    Choice.MINE: ("1", "Mine", "Take my version of this face"),
    Choice.THEIRS: ("2", "Theirs", "Take their version of this face"),
    Choice.MEAN: ("3", "Mean", "Take the mean of the two. What has no mean stays as in mine"),
    Choice.BOTH: ("4", "Both", "These are two different faces, so keep both"),
}
_PAUSE_IN_TYPING_MS = 250
_MOST_READ_AT_ONCE = 50  # images
_PICTURES_KEPT = 3


class MergeDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Merge two layers", (1280, 700))
        assert session.document.project
        self._session, self._project = session, session.document.project
        self._merge: LayerMerge | None = None
        self._plan: MergePlan | None = None  # while its edit waits to be applied
        self._notes: list[str] = []
        self._is_closed = False
        self._planning, self._pause = (
            TaskSlot(session.tasks),
            Soon(self, _PAUSE_IN_TYPING_MS, self._start_planning),
        )
        self._pictures = LazyCache[Image, Pyramid](
            session.tasks, self._decode, lambda _: self._show_current(), _PICTURES_KEPT
        )
        self._build()
        self.setup.changed.connect(self._plan_soon)
        self.list.selectionModel().currentChanged.connect(self._show_current)
        self.list.doubleClicked.connect(self._show_on_canvas)
        session.document.changed.connect(self.reject)
        session.edits.written.connect(self._follow)
        self._start_planning()

    def _build(self) -> None:
        self.setup, self.summary = MergeSetup(self._session.layers), StatusLabel()
        self.start = button("Merge", "Merge all that needs no decision, as one undo step", self._apply_plan)
        self.list = described(QTableView(), "Disagreements", "The worst come first")
        self._rows = DisagreementRows(self)
        self.list.setModel(self._rows)
        set_up_rows(self.list)
        self.list.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.list.horizontalHeader().hide()
        self.list.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.list.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFixedWidth(190)
        self.comparison, self.reason = (
            Comparison(self._session.display),
            theme.styled(plain_label(), "heading"),
        )
        self.choices = {
            choice: self._keyed(key, text, tip, partial(self._decide, choice))
            for choice, (key, text, tip) in _CHOICES.items()
        }
        back = self._keyed("A", "Previous", "Go to the one before", partial(self._step, -1))
        skip = self._keyed("D", "Skip", "Leave this one for later", partial(self._step, 1))
        tip = "Show this image with both layers in the main window, where you can correct them"
        show = self._keyed("S", "Show on the canvas", tip, self._show_on_canvas)
        buttons = row(*self.choices.values(), None, back, skip, show)
        view = column(self.reason, self.comparison, buttons, grow=self.comparison)
        self.finish = button("Show the result", "Close this, and go to the merged layer", self._show_result)
        self.pages = QStackedWidget()
        self.pages.addWidget(widget_of(column(None, row(None, self.finish, None), None)))
        self.pages.addWidget(widget_of(row(self.list, view, grow=view, margins=NO_MARGINS)))
        status = row(self.summary, self.start, grow=self.summary)
        column(self.setup, status, self.pages, grow=self.pages, on=self)
        self.start.setDefault(True)
        self.list.setFocus()
        QShortcut(QKeySequence("Ctrl+Z"), self, self._session.edits.undo)
        for key in ("Ctrl+Shift+Z", "Ctrl+Y"):
            QShortcut(QKeySequence(key), self, self._session.edits.redo)

    def _keyed(self, key: str, text: str, tip: str, act: Callable[[], None]) -> QPushButton:
        made = button(f"{text} ({key})", tip, lambda: act(), text)
        made.setAutoDefault(False)
        shortcut = QShortcut(QKeySequence(key), self, made.click)
        shortcut.setAutoRepeat(not key.isdigit())  # a key that is held must not decide faces unseen
        return made

    def done(self, result: int) -> None:
        self._pause.stop()
        self._drop_plan()
        self._set_disagreements([], image_ids_of([]))
        self._pictures.clear()
        self._is_closed = True
        super().done(result)

    @property
    def disagreements(self) -> list[Disagreement]:
        return self._rows.items

    @property
    def current(self) -> Disagreement | None:
        at = self.list.currentIndex().row()
        return self.disagreements[at] if 0 <= at < len(self.disagreements) else None

    # Planning

    def _plan_soon(self) -> None:
        self._drop_plan()
        self._pause.start()

    def _drop_plan(self) -> None:
        self._planning.abandon()
        if self._plan:
            self._session.tasks.discard(self._plan.edit.changes)
        self._merge = self._plan = None
        self._enable()

    def _start_planning(self) -> None:
        self._drop_plan()
        names, settings = self.setup.names, self.setup.settings
        if self.setup.mine.count() < 2:
            self._fail(
                EyelineError("There is only one layer of labels. Import a colleague's project file first.")
            )
            return

        def work(task: Task) -> tuple[LayerMerge, MergePlan, Rows]:
            merge = LayerMerge(self._project, *names, settings)
            plan = merge.plan(progress=task)
            return merge, plan, image_ids_of(plan.disagreements)

        self.summary.say("Comparing…")
        self._planning.start(work, lambda made: self._take(*made), self._fail)

    def _take(self, merge: LayerMerge, plan: MergePlan, image_ids: Rows) -> None:
        self._merge, self._plan, self._notes = merge, plan if plan.edit.changes else None, plan.notes
        self._set_disagreements(plan.disagreements, image_ids)

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, EyelineError | Cancelled):
            raise error
        self._set_disagreements([], image_ids_of([]))
        self.summary.say(str(error), is_problem=True)

    def _apply_plan(self) -> None:
        merge, plan = self._merge, self._plan
        if merge and plan and self._session.edits.apply(plan.edit):
            self._pause.stop()  # writing it asked for a new plan, and this one still holds
            self._merge, self._plan = merge, None
            self._show_current()
            self._session.messages.say(f'Merged into "{merge.into.name}": {plan.summary()}')
            self.list.setFocus()

    def _follow(self, changed: Changed) -> None:
        merge, ids = self._merge, changed.image_ids
        layers = (merge.mine, merge.theirs, merge.into) if merge else self._session.layers.all
        if self._is_closed or not any(changed.touches(layer) and not layer.is_run for layer in layers):
            return
        if (
            not merge
            or self._plan
            or ids is None
            or len(ids) > _MOST_READ_AT_ONCE
            or (fresh := merge.disagreements_on(self._project.images_by_id(ids))) is None
        ):
            self._plan_soon()
        else:
            self._replace_on(ids, fresh)

    # The disagreements

    def _set_disagreements(self, disagreements: list[Disagreement], image_ids: Rows) -> None:
        shown = self.current
        self._session.tasks.discard(self.disagreements)
        self._rows.set_items(list(disagreements), image_ids)
        places = self._rows.places_on([shown.image.id]) if shown else []
        self._go_to(next((at for at in places if shown and disagreements[at][:2] == shown[:2]), 0))

    def _replace_on(self, image_ids: Collection[int], fresh: list[Disagreement]) -> None:
        """One that an undo has brought back is shown, and otherwise the next in the list."""
        place, earlier = self.list.currentIndex().row(), []
        with QSignalBlocker(self.list.selectionModel()):
            for at in reversed(self._rows.places_on(image_ids)):
                earlier.append(self.disagreements[at])
                if self.disagreements[at] not in fresh:
                    self._rows.remove(at)
                    place -= at < place
            for each in (each for each in fresh if each not in earlier):
                place = self._rows.add(each)
        self._go_to(place)

    def _go_to(self, place: int) -> None:
        self.list.setCurrentIndex(self._rows.index(min(max(place, 0), len(self.disagreements) - 1)))
        self.list.viewport().update()
        self._show_current()

    def _step(self, step: int) -> None:
        self._go_to(self.list.currentIndex().row() + step)

    def _decode(self, image: Image) -> Pyramid:
        return Pyramid(self._session.pictures.pixels(self._project, image)).prepared()

    def _show_current(self) -> None:
        current, merge = self.current, self._merge
        self.pages.setCurrentIndex(bool(current))
        if current and merge:
            at = self.list.currentIndex().row()
            self._pictures.want(dict.fromkeys(each.image for each in self.disagreements[at : at + 2]))
            picture = self._pictures.peek(current.image)
            problem = f" {picture}" if isinstance(picture, EyelineError) else ""
            self.reason.setText(f"{current.image}: {current.text}.{problem}")
            shown = picture if isinstance(picture, Pyramid) else None
            self.comparison.show_disagreement(current, shown, merge.into.scheme)
        if merge:
            self.summary.say(" ".join([self._state_of(merge), *self._notes]))
        self._enable()

    def _state_of(self, merge: LayerMerge) -> str:
        if self._plan:
            return f"{self._plan.summary()} Press Merge to take all but the disagreements."
        if self.disagreements:
            return f"{count_of(len(self.disagreements), 'disagreement')} to decide. You can stop at any time."
        if merge.into not in self._session.layers.all:
            return "These layers have no labels that can be merged."
        return f'Nothing is left to decide. The result is the layer "{merge.into.name}".'

    def _enable(self) -> None:
        current = self.current if self._merge and not self._plan else None
        is_seen = current and self._pictures.peek(current.image) is not None
        for choice, each in self.choices.items():
            each.setEnabled(bool(current and is_seen and choice in current.choices))
        self.start.setVisible(bool(self._plan))
        is_merged = self._merge and not self._plan and self._merge.into in self._session.layers.all
        self.finish.setVisible(bool(is_merged))

    def _decide(self, choice: Choice) -> None:
        if self._merge and self.current:
            try:
                self._session.edits.apply(self._merge.decide([self.current], choice))
            except EyelineError as error:
                self._session.messages.say(str(error))
                self._plan_soon()

    def _show_result(self) -> None:
        if self._merge:
            self._session.layers.choose(self._merge.into)
            self._session.layers.set_further(set())
            self.accept()

    def _show_on_canvas(self) -> None:
        if not ((current := self.current) and (merge := self._merge)):
            return
        session = self._session
        session.layers.choose(merge.mine)
        session.layers.set_further({merge.theirs.id})
        session.images.show(session.images.by_id(current.image.id))
        self.hide()
        session.messages.say("Edit > Merge two layers goes back to the disagreements.")

"""Dealing images out to people, listing one person's share, and handing it over."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from eyeline.core import Cancelled, DealSettings, EyelineError, hand_over, plan_deal, shares_of
from eyeline.core.labelling.shares.shares import Share
from eyeline.core.wording import count_of
from eyeline.gui.dialogs.formats.controls import StatusLabel
from eyeline.gui.dialogs.image_scope import ImageScope
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.image_list import ImageList
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import TaskSlot
from eyeline.gui.widgets.builders import Dialog, button, column, described, row
from eyeline.gui.widgets.parameter_form import ParameterForm


class DealDialog(Dialog):
    share_listed = Signal(str)  # its filter

    def __init__(self, session: Session, image_list: ImageList, parent: QWidget) -> None:
        super().__init__(parent, "Deal images to people", (600, 480))
        assert session.document.project
        self._session, self._project, self._list = session, session.document.project, image_list
        self._reading = TaskSlot(session.tasks)
        self.shares: list[Share] = []
        self.people = described(QLineEdit(placeholderText="Names, with commas between"), "People")
        self.form, self.scope = ParameterForm(DealSettings, is_for_set=False), ImageScope(session.images)
        self.deal = button("Deal", "Deal the images that nobody has yet, as one undo step", self._deal)
        self.outcome = StatusLabel(
            "Everyone labels the overlap, so that you can measure how well they agree."
        )
        self.table = described(QTreeWidget(), "Shares", "Who has how many images")
        self.table.setHeaderLabels(["Person", "Images", "In the overlap"])
        self.table.setRootIsDecorated(False)
        self.table.setColumnWidth(0, 200)
        tip = "Show only this person's images in the list and in Review"
        self.show_share = button("List their images", tip, self._show_share)
        tip = "Copy this person's images into a project of their own, to be sent to them"
        self.hand = button("Hand over…", tip, self._choose_place)
        self.form.put_first("Only where", self.scope)
        self.form.put_first("People", self.people)
        bottom = row(self.show_share, self.hand, None, button("Close", clicked=self.reject))
        parts = self.form, row(self.outcome, self.deal, grow=self.outcome), self.table, bottom
        column(*parts, grow=self.table, on=self)
        self.deal.setDefault(True)
        self.people.setFocus()
        self.table.itemDoubleClicked.connect(self._show_share)
        session.document.changed.connect(self.reject)
        session.edits.written.connect(self._follow)
        self._show([])
        self._read()

    def done(self, result: int) -> None:
        self._reading.abandon()
        super().done(result)

    def hand_over_to(self, folder: Path) -> None:
        person = self._chosen.person
        try:
            report = self._session.tasks.wait_for(
                lambda task: hand_over(self._project, person, folder, task), "Copying…", self
            )
        except (EyelineError, Cancelled) as error:
            self.outcome.say(str(error) or "Stopped. Nothing was written.", is_problem=True)
        else:
            self.outcome.say(report)

    @property
    def _chosen(self) -> Share:
        return self.shares[max(self.table.currentIndex().row(), 0)]

    def _follow(self, changed: Changed) -> None:
        if changed.is_shared or changed.layer_ids is None:
            self._read()

    def _read(self) -> None:
        self._reading.start(lambda _: shares_of(self._project), self._show)

    def _show(self, shares: list[Share]) -> None:
        self.shares = [share for share in shares if share.images]
        self.table.clear()
        for share in self.shares:
            QTreeWidgetItem(self.table, [share.person, f"{len(share.images):,}", f"{share.overlap:,}"])
        if first := self.table.topLevelItem(0):
            self.table.setCurrentItem(first)
        self.show_share.setEnabled(bool(self.shares))
        self.hand.setEnabled(bool(self.shares))
        if not self.people.text():
            self.people.setText(", ".join(share.person for share in self.shares))

    def _deal(self) -> None:
        people, images, where = self.people.text().split(","), self.scope.images, self.scope.where
        try:
            settings = self.form.parameters()
            plan = self._session.tasks.wait_for(
                lambda _: plan_deal(self._project, people, settings, images, where), "Dealing…", self, False
            )
        except EyelineError as error:
            self.outcome.say(str(error), is_problem=True)
            return
        if self._session.edits.apply(plan.edit):
            self.outcome.say(" ".join([f"Dealt {count_of(len(plan.edit.image_ids), 'image')}.", *plan.notes]))

    def _show_share(self) -> None:
        self._list.set_search(self._chosen.filter)
        self.share_listed.emit(self._chosen.filter)
        self._session.images.show(self._chosen.images[0])
        self._session.messages.say(f'The list and Review show the share of "{self._chosen.person}".')
        self.accept()

    def _choose_place(self) -> None:
        person = self._chosen.person
        title = f'Where to make the folder "{person}"'
        if place := QFileDialog.getExistingDirectory(self, title, str(self._project.root.parent)):
            self.hand_over_to(Path(place, person))

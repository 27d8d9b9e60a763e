"""Making the train, val and test split. It is shown, with the near-duplicates, before it is stored."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from eyeline.core import Cancelled, EyelineError, SplitSettings, plan_split
from eyeline.core.labelling.splits.planning import SplitPlan
from eyeline.core.wording import count_of
from eyeline.gui.dialogs.formats.controls import StatusLabel
from eyeline.gui.dialogs.image_scope import ImageScope
from eyeline.gui.services.session import Session
from eyeline.gui.widgets.builders import Dialog, button, column, described, row
from eyeline.gui.widgets.parameter_form import ParameterForm

_PATH = Qt.ItemDataRole.UserRole


class SplitDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Split into train, val and test", (640, 0))
        self._session = session
        self.plan: SplitPlan | None = None
        self._planned_for: object = None
        self.form, self.scope = ParameterForm(SplitSettings), ImageScope(session.images)
        self.outcome = StatusLabel("A person, a clip and the copies of a picture each stay in one part.")
        self.findings = described(QTreeWidget(), "Findings", "Click a file to see it")
        self.findings.setHeaderHidden(True)
        self.findings.hide()
        self.preview = button("Preview", "Look for near-duplicates and work out the split", self._work_out)
        self.store = button("Split", "Store the split, as one undo step", self._store)
        buttons = row(None, self.preview, self.store, button("Close", clicked=self.reject))
        self.form.put_first("Only where", self.scope)
        column(self.form, self.outcome, self.findings, buttons, grow=self.findings, on=self)
        self.fit_height_soon()
        self.preview.setDefault(True)
        self.findings.currentItemChanged.connect(self._show_file)
        session.document.changed.connect(self.reject)
        session.edits.written.connect(self._forget)
        session.images.all_changed.connect(self._forget)

    def _forget(self) -> None:
        self._planned_for = None

    def _work_out(self) -> SplitPlan | None:
        project, where, images = self._session.document.project, self.scope.where, self.scope.images
        assert project
        try:
            settings = self.form.parameters()
            if self._planned_for != (settings, images, where):
                self.plan = self._session.tasks.wait_for(
                    lambda task: plan_split(project, settings, images, where, task),
                    "Looking for copies…",
                    self,
                )
                self._planned_for = settings, images, where
        except (EyelineError, Cancelled) as error:
            self.outcome.say(str(error) or "Stopped. Nothing was stored.", is_problem=True)
            return None
        assert self.plan
        self._show(self.plan, "Not stored yet")
        return self.plan

    def _store(self) -> None:
        if (plan := self._work_out()) and self._session.edits.apply(plan.edit):
            self._show(plan, "Stored")

    def _show(self, plan: SplitPlan, state: str) -> None:
        self.outcome.say("\n".join([f"{state}: {plan.summary()}.", *plan.notes]))
        self.findings.clear()
        if plan.parted:
            parted = QTreeWidgetItem(self.findings, [f"{count_of(len(plan.parted), 'group')} parted"])
            parted.addChildren([QTreeWidgetItem([line]) for line in plan.parted])
        sets = plan.duplicates.sets
        copies = QTreeWidgetItem(self.findings, [f"{count_of(len(sets), 'set')} of near-duplicates"])
        for first, *others in sets:
            above = _file_item(copies, first)
            for path in others:
                _file_item(above, path)
        self.findings.expandAll()
        self.findings.show()
        self.fit_height_soon(may_shrink=False)

    def _show_file(self, item: QTreeWidgetItem | None) -> None:
        path, images = item.data(0, _PATH) if item else None, self._session.images
        if path and (image := next((each for each in images.all if each.path == path), None)):
            images.show(image)


def _file_item(parent: QTreeWidgetItem, path: str) -> QTreeWidgetItem:
    item = QTreeWidgetItem(parent, [path])
    item.setData(0, _PATH, path)
    return item

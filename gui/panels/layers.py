"""The Layers dock: which label layer is edited, which run is shown, and what else is drawn."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QLabel, QListWidget, QListWidgetItem, QWidget

from eyeline.core import EYES, Edit, EyelineError, Layer, LayerChange
from eyeline.core.estimators.parameters import format_value
from eyeline.core.labelling.operations.on_layers import consequences_of_deleting, delete_layer
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import ask, button, column, described, plain_label, row, tooltip


class LayerList(QListWidget):
    """A click on a name chooses the layer, a tick draws it too, and a double click renames it."""

    def __init__(self, session: Session, of_runs: bool) -> None:
        super().__init__()
        self._session, self._of_runs = session, of_runs
        self._layers: list[Layer] = []
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(50)
        self.itemChanged.connect(self._apply_item)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)
        self._was_ticked = False
        session.layers.changed.connect(self._show)
        self._show()

    def rename_current(self) -> None:
        if item := self.currentItem():
            self.editItem(item)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._was_ticked = False  # a click on the tick box also counts as a click on the item
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._was_ticked = False
        super().keyPressEvent(event)

    def _show(self) -> None:
        layers = self._session.layers
        self._layers = [layer for layer in layers.all if layer.is_run == self._of_runs]
        self.blockSignals(True)
        # Items are reused, so that one being clicked or renamed survives.
        while self.count() > len(self._layers):
            self.takeItem(self.count() - 1)
        for line, layer in enumerate(self._layers):
            item = self.item(line) or QListWidgetItem(self)
            is_current = layer in (layers.run, layers.labels)
            own_colour = theme.ESTIMATE if layer.is_run else theme.LABEL
            colour = own_colour if is_current else theme.further_colour(layers.all.index(layer))
            item.setText(layer.name)
            item.setIcon(theme.swatch(colour))
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            is_drawn = is_current or layer.id in layers.further_ids
            item.setCheckState(Qt.CheckState.Checked if is_drawn else Qt.CheckState.Unchecked)
            details = [f"{key} = {format_value(value)}" for key, value in layer.parameters.items()]
            item.setToolTip(tooltip("\n".join([layer.name, f"points: {layer.scheme.name}", *details])))
            if is_current:
                self.setCurrentRow(line)
        self.blockSignals(False)

    def _choose(self, item: QListWidgetItem) -> None:
        if not self._was_ticked:
            self._session.layers.choose(self._layers[self.row(item)])
        self._show()

    def _apply_item(self, item: QListWidgetItem) -> None:
        session, layer = self._session, self._layers[self.row(item)]
        if (name := item.text().strip()) != layer.name:
            session.edits.apply(Edit("rename layer", [LayerChange(layer, replace(layer, name=name))]))
            self._show()
        else:
            self._was_ticked = True
            others = session.layers.further_ids - {layer.id}
            is_ticked = item.checkState() == Qt.CheckState.Checked
            session.layers.set_further(others | {layer.id} if is_ticked else others)


class LayersPanel(QWidget):
    def __init__(
        self,
        session: Session,
        runner: Runner,
        open_run_dialog: Callable[[], object],
        choose_points: Callable[[], object],
    ) -> None:
        super().__init__()
        self._session, self._runner = session, runner
        self.labels = described(LayerList(session, of_runs=False), "Label layers")
        self.runs = described(LayerList(session, of_runs=True), "Runs")
        self.add = button("Add", "For a second person's labels", self._add, "Add a label layer")
        self.rename = button("Rename", clicked=self.labels.rename_current, name="Rename the label layer")
        self.delete = button("Delete", clicked=self._delete_layer, name="Delete the label layer")
        self.points = button("Points…", "Choose the points that its faces have", choose_points)
        self.new_run = button("New…", clicked=open_run_dialog, name="Run an estimator")
        self.rename_run = button("Rename", clicked=self.runs.rename_current, name="Rename the run")
        self.delete_run = button("Delete", clicked=self._delete_run, name="Delete the run")
        labels = QLabel("Label layers"), self.labels, row(self.add, self.rename, self.delete), self.points
        runs = QLabel("Runs"), self.runs, row(self.new_run, self.rename_run, self.delete_run)
        hint = plain_label("Click a name to work with it. Tick others to draw them too.")
        column(*labels, *runs, hint, on=self, margins=(2, 4, 4, 4))
        session.layers.changed.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        self.setEnabled(self._session.document.project is not None)
        for each in (self.rename_run, self.delete_run):
            each.setEnabled(self._session.layers.run is not None)

    def _add(self) -> None:
        taken = {layer.name for layer in self._session.layers.all}
        name = next(name for n in count(2) if (name := f"labels {n}") not in taken)
        current = self._session.layers.labels  # a second person marks the same points
        layer = Layer(name=name, scheme=current.scheme if current else EYES)
        if self._session.edits.apply(Edit("add layer", [LayerChange(None, layer)])):
            self._session.layers.choose(layer)
            self.labels.rename_current()

    def _delete_layer(self) -> None:
        session = self._session
        project, layer = session.document.project, session.layers.labels
        if not (project and layer):
            return
        session.document.finish_input()
        try:
            edit, said = session.tasks.wait_for(
                lambda _: (delete_layer(project, layer), consequences_of_deleting(project, layer)),
                "Reading the layer…",
                self,
                cancellable=False,
                is_often_quick=True,
            )
        except EyelineError as error:
            session.messages.say(str(error))
            return
        way_back = "Undo brings it back. Later, File > Restore a backup does, since a backup is kept."
        question, more = f'Delete the layer "{layer.name}"?', "\n\n".join([" ".join(said), way_back])
        is_empty = not edit.image_ids
        if (is_empty or ask(self, question, more, "Delete", is_final=True)) and session.edits.apply(edit):
            session.messages.say(f'Deleted the layer "{layer.name}". Undo brings it back.')

    def _delete_run(self) -> None:
        project, run = self._session.document.project, self._session.layers.run
        more = "This cannot be undone. Labels are not affected."
        if project and run and ask(self, f'Delete the run "{run.name}"?', more, is_final=True):
            self._runner.cancel_run(run)
            project.delete_run(run)
            self._session.edits.announce(Changed())

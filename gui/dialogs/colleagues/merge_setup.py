"""Choosing which layers to merge, and what counts as agreement."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QLabel, QLineEdit, QWidget

from eyeline.core import MergeSettings
from eyeline.core.estimators.parameters import describe
from eyeline.core.labelling.merging.layer_merge import MERGED
from eyeline.core.store.records import IMPORTED_FROM, MERGED_FROM
from eyeline.gui.state.layers import Layers
from eyeline.gui.widgets.builders import NO_MARGINS, choice, described, listen, row


class MergeSetup(QWidget):
    changed = Signal()

    def __init__(self, layers: Layers) -> None:
        super().__init__()
        self._layers = layers
        self.mine, self.theirs = choice("My layer"), choice("Their layer")
        tip = "The layer for the result. A new one leaves both people's labels as they are"
        self.into = described(QLineEdit(MERGED), "Merged layer", tip)
        self.within, self.degrees = _limit("within", "Eye limit", "%"), _limit("degrees", "Pose limit", "°")
        for box in (self.mine, self.theirs, self.into):
            box.setMinimumWidth(120)
        layers_row = QLabel("Merge"), self.mine, QLabel("with"), self.theirs, QLabel("into"), self.into
        limits = QLabel("Faces agree within"), self.within, QLabel("and"), self.degrees
        row(*layers_row, None, *limits, on=self, margins=NO_MARGINS)
        self._list_layers()
        self._suggest()
        listen(self._announce, self.mine.activated, self.theirs.activated, self.into.textChanged)
        listen(self._announce, self.within.valueChanged, self.degrees.valueChanged)
        layers.changed.connect(self._list_layers)

    @property
    def names(self) -> tuple[str, str, str]:
        return self.mine.currentText(), self.theirs.currentText(), self.into.text().strip()

    @property
    def settings(self) -> MergeSettings:
        return MergeSettings(self.within.value(), self.degrees.value())

    def _announce(self) -> None:
        self.changed.emit()

    def _list_layers(self) -> None:
        for box in (self.mine, self.theirs):
            with QSignalBlocker(box):
                chosen = box.currentData()
                box.clear()
                for layer in (layer for layer in self._layers.all if not layer.is_run):
                    box.addItem(layer.name, layer.id)
                box.setCurrentIndex(max(box.findData(chosen), 0))

    def _suggest(self) -> None:
        """The last merge is taken up again, unless a colleague's layer has come since."""
        layers = [layer for layer in self._layers.all if not layer.is_run]
        mine, theirs, result = layers[0].id, layers[-1].id, None
        for layer in layers[1:]:
            sources = layer.parameters.get(MERGED_FROM, ())
            if sources and all(self.mine.findData(id_) >= 0 for id_ in sources):
                (mine, theirs), result = sources, layer.id
                self.into.setText(layer.name)
            elif IMPORTED_FROM in layer.parameters:
                mine, theirs = result or mine, layer.id
        self.mine.setCurrentIndex(self.mine.findData(mine))
        self.theirs.setCurrentIndex(self.theirs.findData(theirs))


def _limit(name: str, label: str, unit: str) -> QDoubleSpinBox:
    parameter = describe(MergeSettings)[name]
    box = QDoubleSpinBox(suffix=unit, decimals=1, maximum=parameter.maximum)
    box.setKeyboardTracking(False)
    box.setValue(getattr(MergeSettings(), name))
    return described(box, label, parameter.help)

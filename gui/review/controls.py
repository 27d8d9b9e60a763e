"""The bar above the grid: what is reviewed, against what, and in which order."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QToolButton, QWidget

from eyeline.core import EyelineError, Filter, Layer
from eyeline.core.labelling.review.queue import NATURAL_ORDER, Order, Stage
from eyeline.core.store.filters import fields_of
from eyeline.gui.review.listing import Listing
from eyeline.gui.services.session import Session
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import NO_MARGINS, button, choice, described, keep_keys, row

_STAGES: dict[Stage, tuple[str, str]] = {
    "proposals": ("Proposals", "The faces that were found and are not labelled yet"),
    "labels": ("Labels", "The faces in the label layer"),
    "images": ("Whole images", "The images that are not done yet, to see that no face was missed"),
}
_FIRST_ORDERS: dict[Stage, Order] = {
    "proposals": Order(by="confidence"),
    "labels": Order(),
    "images": Order(),
}
_FIRST_IN_THE_LIST = (NATURAL_ORDER, "confidence", "disagreement", "pose_disagreement", "size")
_FILTER_TIP = "Conditions such as confidence<0.8, abs_yaw>45, glasses=1 or disagreement>5. Enter applies them"


class ReviewControls(QWidget):
    """Each stage keeps its own filter and order."""

    chosen = Signal()  # by the user

    def __init__(self, session: Session, listing: Listing) -> None:
        super().__init__()
        self._session, self._listing = session, listing
        self.stages = {stage: self._stage_button(stage, *texts) for stage, texts in _STAGES.items()}
        self.layer = choice("Label layer", "The layer that is reviewed, and that accepted faces go into")
        self.filter = QLineEdit(placeholderText="Filter, such as abs_yaw>45", clearButtonEnabled=True)
        described(self.filter, "Filter", _FILTER_TIP)
        self.sort = choice("Sort by", "Faces without a value come last")
        self.descending = button("", "Turn the order round", self._reverse, "Order")
        self.against = choice("Compare with", "Draws that layer's face too, and measures the disagreement")
        for box in (self.layer, self.sort, self.against):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(13 if box is self.sort else 9)
            box.setMaxVisibleItems(30)
        keep_keys(*self.stages.values(), self.descending)
        stages = row(*self.stages.values(), spacing=0)
        order = QLabel("Sort by"), self.sort, self.descending, QLabel("Compare with"), self.against
        row(stages, self.layer, self.filter, *order, grow=self.filter, on=self, margins=NO_MARGINS)

        self.layer.activated.connect(self._choose_layer)
        self.filter.returnPressed.connect(self._choose_filter)
        self.filter.textChanged.connect(lambda text: None if text else self._choose_filter())
        self.sort.textActivated.connect(self._choose_sort)
        self.against.activated.connect(self._choose_against)
        session.document.changed.connect(self._reset)
        session.layers.changed.connect(self._show)
        self._reset()

    @property
    def _order(self) -> Order:
        return self._orders[self._listing.stage]

    def set_stage(self, stage: Stage) -> None:
        against = self._against.get(stage)
        self._orders[stage] = self._valid(self._orders[stage], against)
        self._listing.show(stage, self._orders[stage], against)
        self.filter.setText(self._order.where)
        self._say_problem("")
        self._show()

    def filter_every_stage(self, where: str) -> None:
        for stage, order in self._orders.items():
            self._orders[stage] = order._replace(where=where)
        self.set_stage(self._listing.stage)

    def _reset(self) -> None:
        self._orders = dict(_FIRST_ORDERS)
        self._against: dict[Stage, Layer | None] = {}
        self.set_stage("proposals")

    def _stage_button(self, stage: Stage, text: str, tip: str) -> QToolButton:
        made = theme.styled(described(QToolButton(), text, tip), "segment")
        made.setText(text)
        made.setCheckable(True)
        made.setAutoExclusive(True)
        made.clicked.connect(partial(self._choose_stage, stage))
        return made

    def _choose_stage(self, stage: Stage, _: bool = True) -> None:
        self.set_stage(stage)
        self.chosen.emit()

    def _choose_layer(self, line: int) -> None:
        self._session.layers.choose([each for each in self._session.layers.all if not each.is_run][line])
        self.chosen.emit()

    def _choose_filter(self) -> None:
        project, text = self._session.document.project, self.filter.text().strip()
        try:
            if project:
                Filter.parse(project, text, compares=self._listing.against is not None)
        except EyelineError as error:
            self._say_problem(str(error))
            return
        self._say_problem("")
        if text != self._order.where:
            self._choose(self._order._replace(where=text))

    def _choose_sort(self, name: str) -> None:
        """The worst first: a low confidence, or a high disagreement or angle."""
        self._choose(self._order._replace(by=name, descending="disagreement" in name or "abs_" in name))

    def _reverse(self) -> None:
        self._choose(self._order._replace(descending=not self._order.descending))

    def _choose_against(self, line: int) -> None:
        against = self._against[self._listing.stage] = self._listing.comparable[line - 1] if line else None
        order = self._order
        if against and "disagreement" not in order.by:
            order = order._replace(by="disagreement", descending=True)
        self._choose(order)

    def _choose(self, order: Order) -> None:
        self._orders[self._listing.stage] = order
        self._choose_stage(self._listing.stage)

    def _valid(self, order: Order, against: Layer | None) -> Order:
        """Without what has gone since it was chosen, such as an attribute or the layer to compare with."""
        if not (project := self._session.document.project):
            return order
        if order.by not in fields_of(project, against is not None):
            order = Order(order.where)
        try:
            Filter.parse(project, order.where, against is not None)
        except EyelineError as error:
            self._session.messages.say(f"The review's filter was cleared. {error}")
            return order._replace(where="")
        return order

    def _say_problem(self, text: str) -> None:
        theme.styled(self.filter, "problem" if text else "")
        if text:
            self._session.messages.say(text)

    def _show(self) -> None:
        project, layers, listing = self._session.document.project, self._session.layers, self._listing
        if self._valid(self._order, listing.against) != self._order:
            self._against[listing.stage] = listing.against
            self.set_stage(listing.stage)
            return
        self.setEnabled(project is not None)
        self.stages[listing.stage].setChecked(True)
        fields = fields_of(project, listing.against is not None) if project else {}
        names = [n for n, f in fields.items() if listing.stage != "images" or f.attribute.holder == "image"]
        first = [name for name in _FIRST_IN_THE_LIST if name in names]
        _fill(self.sort, list(dict.fromkeys([*first, *names])), self._order.by)
        self.descending.setText("Highest first" if self._order.descending else "Lowest first")
        names = [each.name for each in layers.all if not each.is_run]
        _fill(self.layer, names, layers.labels.name if layers.labels else "")
        self.layer.setVisible(len(names) > 1)
        _fill(self.against, ["nothing", *(each.name for each in listing.comparable)], "")
        self.against.setCurrentIndex(listing.comparable.index(listing.against) + 1 if listing.against else 0)
        self.against.setEnabled(bool(listing.comparable))


def _fill(box: QComboBox, texts: list[str], current: str) -> None:
    """A list that is open stays as it is, unless it has changed."""
    if texts != [box.itemText(line) for line in range(box.count())]:
        box.clear()
        box.addItems(texts)
    box.setCurrentText(current)

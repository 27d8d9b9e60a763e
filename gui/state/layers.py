"""The project's layers: which is edited, and which are drawn. Blind mode is applied here."""

from PySide6.QtCore import QObject, Signal

from eyeline.core import Layer
from eyeline.gui.state.document import Document
from eyeline.gui.state.settings import Options


class Layers(QObject):
    """`all` and `run` name layers. Whatever shows estimates takes `visible` or `visible_run` instead."""

    changed = Signal()
    blind = False

    def __init__(self, document: Document, options: Options) -> None:
        super().__init__(document)
        self._document, self._options = document, options
        self._reset()
        document.resetting.connect(self._reset)
        document.was_reset.connect(self.changed)

    def _reset(self) -> None:
        self.all: list[Layer] = []
        self.labels: Layer | None = None  # the label layer that is edited
        self.run: Layer | None = None
        self.further_ids: set[int] = set()  # of layers to draw besides those two
        self._proposal_run: Layer | None = None
        self._read()

    @property
    def visible(self) -> list[Layer]:
        """The layers whose faces may be seen."""
        return [layer for layer in self.all if not (layer.is_run and self.blind)]

    @property
    def visible_run(self) -> Layer | None:
        return self.run if self.run in self.visible else None

    @property
    def further(self) -> list[Layer]:
        return [x for x in self.visible if x.id in self.further_ids and x not in (self.labels, self.run)]

    @property
    def may_propose(self) -> bool:
        return self._options["proposals"] and not self.blind

    @property
    def proposal_run(self) -> Layer | None:
        return self._proposal_run if self.may_propose else None

    def choose(self, layer: Layer) -> None:
        """Make it the run that is shown, or the label layer that is edited."""
        self._document.save_text()
        if layer.is_run:
            self.run = layer
        else:
            self.labels = layer
        self.reload()

    def set_further(self, layer_ids: set[int]) -> None:
        self.further_ids = layer_ids
        self.reload()

    def set_blind(self, blind: bool) -> None:
        self.blind = blind
        self.reload()

    def set_proposal_run(self, run: Layer | None) -> None:
        if run != self._proposal_run:
            self._proposal_run = run
            self.reload()

    def reload(self) -> None:
        """Call after adding or deleting a run."""
        self._read()
        self.changed.emit()

    def _read(self) -> None:
        if project := self._document.project:
            self.all = project.layers()
            by_id = {layer.id: layer for layer in self.all}
            first_run = next((layer for layer in self.all if layer.is_run), None)
            self.labels = (self.labels and by_id.get(self.labels.id)) or project.layer()
            self.run = (self.run and by_id.get(self.run.id)) or first_run
            self._proposal_run = self._proposal_run and by_id.get(self._proposal_run.id)

"""A random sample labelled blind, on which an estimator that proposed the other labels can be graded."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QInputDialog

from eyeline.core.labelling.proposals import BLIND_LAYER, blind_sample

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace

OFFER_AFTER_ACCEPTED = 20
_SUGGESTED_IMAGES = 30


def start_blind_sample(window: "Workspace") -> None:
    dialog = QInputDialog(window)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Label a random sample blind")
    dialog.setLabelText(
        f'The labels go into the layer "{BLIND_LAYER}", with estimates hidden.\nImages to draw:'
    )
    dialog.setIntRange(1, max(1, len(window.session.images.all)))
    dialog.setIntValue(min(_SUGGESTED_IMAGES, dialog.intMaximum()))
    dialog.intValueSelected.connect(lambda count: _draw(window, count))
    dialog.open()


def _draw(window: "Workspace", count: int) -> None:
    session = window.session
    if not session.document.project:
        return
    layer, edit = blind_sample(session.document.project, count)
    if session.edits.apply(edit):
        session.layers.set_blind(True)
        session.layers.set_further(set())
        session.layers.choose(layer)
        window.listing.set_search("")
        window.listing.set_filter("Flagged")
        session.messages.say("Label the listed images. Then press B to see how the runs score on them.")


class BlindSampleOffer(QObject):
    def __init__(self, window: "Workspace") -> None:
        super().__init__(window)
        self._window = window
        self._accepted = 0
        window.editor.proposals_accepted.connect(self._count)
        window.session.document.changed.connect(self._reset)

    def _reset(self) -> None:
        self._accepted = 0

    def _count(self, accepted: int) -> None:
        before, self._accepted = self._accepted, self._accepted + accepted
        has_sample = any(layer.name == BLIND_LAYER for layer in self._window.session.layers.all)
        if before < OFFER_AFTER_ACCEPTED <= self._accepted and not has_sample:
            self._window.banner.offer(
                "Accepted proposals cannot grade the estimator that made them. A few blind labels can.",
                "Label a random sample…",
                lambda: start_blind_sample(self._window),
            )

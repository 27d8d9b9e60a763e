"""A random sample labelled blind, on which an estimator that proposed the other labels can be graded."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QInputDialog

from eyeline.core.labelling.proposals import BLIND_LAYER, blind_sample
from eyeline.gui.services.editor import Editor
from eyeline.gui.services.image_list import ImageList
from eyeline.gui.widgets.banner import Banner

OFFER_AFTER_ACCEPTED = 20
_SUGGESTED_IMAGES = 30


class BlindSample(QObject):
    """It is offered once enough proposals have been accepted."""

    def __init__(self, editor: Editor, image_list: ImageList, banner: Banner) -> None:
        super().__init__(banner)
        self._session, self._list, self._banner = editor.session, image_list, banner
        self._reset()
        editor.proposals_accepted.connect(self._count)
        editor.session.document.changed.connect(self._reset)

    def start(self) -> None:
        dialog = QInputDialog(self._banner.window())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Label a random sample blind")
        where = f'The labels go into the layer "{BLIND_LAYER}", with estimates hidden.'
        dialog.setLabelText(f"{where}\nImages to draw:")
        dialog.setIntRange(1, max(1, len(self._session.images.all)))
        dialog.setIntValue(min(_SUGGESTED_IMAGES, dialog.intMaximum()))
        dialog.intValueSelected.connect(self._draw)
        dialog.open()

    def _draw(self, count: int) -> None:
        session = self._session
        if not (project := session.document.project):
            return
        layer, edit = session.tasks.wait_for(
            lambda _: blind_sample(project, count), "Drawing…", self._banner, False, is_often_quick=True
        )
        if session.edits.apply(edit):
            session.layers.set_blind(True)
            session.layers.set_further(set())
            session.layers.choose(layer)
            self._list.set_search("")
            self._list.set_filter("Flagged")
            session.messages.say("Label the listed images. Then press B to see how the runs score on them.")

    def _reset(self) -> None:
        self._accepted = 0

    def _count(self, accepted: int) -> None:
        before, self._accepted = self._accepted, self._accepted + accepted
        has_sample = any(layer.name == BLIND_LAYER for layer in self._session.layers.all)
        if before < OFFER_AFTER_ACCEPTED <= self._accepted and not has_sample:
            text = "Accepted proposals cannot grade the estimator that made them. A few blind labels can."
            self._banner.offer(text, "Label a random sample…", self.start)

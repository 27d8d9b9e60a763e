"""Moving through the listed images."""

from PySide6.QtWidgets import QApplication

from eyeline.core import EyelineError, Image
from eyeline.core.labelling.scene import first_not_done
from eyeline.gui.services.editor import Editor
from eyeline.gui.services.proposals import Proposals


class Navigator:
    def __init__(self, editor: Editor, proposals: Proposals) -> None:
        self._editor, self._session, self._proposals = editor, editor.session, proposals
        self._images, self._say = editor.session.images, editor.session.messages.say

    def step(self, step: int) -> None:
        if images := self._images.neighbours(step):
            self._images.show(images[0])
        else:
            self._say(f"This is the {'last' if step > 0 else 'first'} image in the list.")

    def finish(self, accept: bool) -> None:
        # Otherwise a quick key would mark an image done, with no faces, before its proposals appear.
        if accept and (reason := self._proposals.why_not_ready()):
            self._say(reason)
            return
        try:
            if self._editor.finish_image(accept):
                self.step(1)
        except EyelineError as error:
            self._say(str(error))

    def next_not_done(self) -> None:
        project, layer, listed = (
            self._session.document.project,
            self._session.layers.labels,
            self._images.listed,
        )
        row = self._images.row_of(self._images.current)

        def find(_: object) -> Image | None:
            ahead = listed if row is None else listed[row + 1 :] + listed[:row]
            return first_not_done(project, layer, ahead) if project and layer else None

        window = QApplication.activeWindow()
        if image := self._session.tasks.wait_for(find, "Looking…", window, False, is_often_quick=True):
            self._images.show(image)
        else:
            self._say("Every other image in the list is done.")

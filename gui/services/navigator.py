"""Moving through the listed images."""

from eyeline.gui.services.editor import Editor
from eyeline.gui.services.proposals import Proposals


class Navigator:
    def __init__(self, editor: Editor, proposals: Proposals) -> None:
        self._editor, self._session, self._proposals = editor, editor.session, proposals

    def step(self, step: int) -> None:
        if images := self._session.images.neighbours(step):
            self._session.images.show(images[0])
        else:
            self._session.messages.say(f"This is the {'last' if step > 0 else 'first'} image in the list.")

    def finish(self, accept: bool) -> None:
        # A quick key must not mark an image done, and so empty, before its proposals could be seen.
        if accept and (reason := self._proposals.why_not_ready()):
            self._session.messages.say(reason)
        elif self._editor.finish_image(accept):
            self.step(1)

    def next_not_done(self) -> None:
        session = self._session
        if not (session.document.project and session.layers.labels):
            return
        done = session.document.project.done_ids(session.layers.labels)
        row = session.images.row_of(session.images.current)
        ahead = (
            session.images.listed
            if row is None
            else session.images.listed[row + 1 :] + session.images.listed[:row]
        )
        if image := next((image for image in ahead if image.id not in done and not image.missing), None):
            session.images.show(image)
        else:
            session.messages.say("Every other image in the list is done.")

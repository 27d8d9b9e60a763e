"""The card that greets a new user over the demo."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLabel

from eyeline.gui.widgets.builders import button, column, keep_keys, plain_label, row
from eyeline.gui.widgets.theme import styled

_ABOUT = "Mark the eyes in your photos, and find out where a program gets them wrong."


class Welcome(QFrame):
    dismissed = Signal()

    def __init__(self, open_folder: Callable[[], object], trials: Mapping[str, Callable[[], object]]) -> None:
        """`trials` start the things to try, by the text of their buttons."""
        super().__init__()
        styled(self, "card")
        self.text = plain_label(_ABOUT)
        self.open = styled(button("Open your folder…", "Of photos or videos", open_folder), "primary")
        self.trials = [button(text, clicked=start) for text, start in trials.items()]
        self.dismiss = button(
            "Close", "Help > Welcome brings it back", self.dismissed.emit, "Close the welcome"
        )
        self.dismiss.setFlat(True)
        keep_keys(self.open, self.dismiss, *self.trials)
        heading = row(styled(QLabel("Welcome to Eyeline"), "title"), None, self.dismiss)
        choices = row(self.open, None, styled(QLabel("or try it here:"), "quiet"), *self.trials)
        column(heading, self.text, choices, on=self, margins=(16, 10, 16, 14), spacing=8)

    def say(self, text: str = _ABOUT) -> None:
        self.text.setText(text)

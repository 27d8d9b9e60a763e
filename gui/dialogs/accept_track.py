"""Choosing the stretch of a track that becomes labels."""

import numpy as np
from PySide6.QtWidgets import QDialogButtonBox, QLineEdit, QSpinBox, QWidget

from eyeline.core import Cancelled, EyelineError
from eyeline.core.labelling.tracks.tracks import Tracks
from eyeline.core.wording import count_of
from eyeline.gui.dialogs.formats.controls import StatusLabel, dialog_buttons
from eyeline.gui.services.video.track_editor import TrackEditor
from eyeline.gui.widgets.builders import Dialog, button, check_box, described, form, plain_label, row_of


class AcceptTrackDialog(Dialog):
    def __init__(self, editor: TrackEditor, run: Tracks, name: str, here: int, parent: QWidget) -> None:
        """`here` is the place of the frame on show."""
        super().__init__(parent, "Accept a track")
        self._editor, self._run, self._name = editor, run, name
        places = run.places[rows := run.rows_of(name)].tolist()
        self.first, self.last = (
            described(QSpinBox(minimum=places[0], maximum=places[-1], value=places[end]), f"{which} frame")
            for end, which in ((0, "First"), (-1, "Last"))
        )
        self.person = described(QLineEdit(placeholderText="As its labels, or a track's name"), "Person")
        self.pose = check_box("With yaw and pitch", "Accept the pose that the timeline plots, too")
        self.pose.setEnabled(
            bool(np.isfinite(np.fmin(run.faces["yaw"][rows], run.faces["pitch"][rows])).any())
        )
        self._problem = StatusLabel()
        buttons, self.go = dialog_buttons(
            self, QDialogButtonBox.StandardButton.Cancel, "Accept", "", self._accept
        )
        from_here = button("This frame", "", lambda: self.first.setValue(here), "From this frame")
        to_here = button("This frame", "", lambda: self.last.setValue(here), "To this frame")
        stretch = {"From frame": row_of(self.first, from_here), "To frame": row_of(self.last, to_here)}
        layout = form({**stretch, "Person": self.person, "": self.pose}, on=self)
        about = f'"{name}" of {run.layer.name} has {count_of(len(places), "face")}.'
        about += f" Labels and rejections stay as they are. {editor.caveat(run)}"
        layout.insertRow(0, plain_label(about))
        layout.addRow(self._problem)
        layout.addRow(buttons)
        self.go.setDefault(True)
        self.setMinimumWidth(400)

    def _accept(self) -> None:
        stretch = self.first.value(), self.last.value()
        try:
            self._editor.accept(self._run, self._name, *stretch, self.person.text(), self.pose.isChecked())
        except (EyelineError, Cancelled) as error:
            self._problem.say(str(error) or "Nothing was accepted.", is_problem=True)
        else:
            self.accept()

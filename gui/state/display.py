"""How bright the picture is drawn."""

from PySide6.QtCore import QObject, Signal

from eyeline.core.pictures.tone import Tone


class DisplaySettings(QObject):
    changed = Signal()
    tone = Tone()

    def set_tone(self, tone: Tone) -> None:
        self.tone = tone
        self.changed.emit()

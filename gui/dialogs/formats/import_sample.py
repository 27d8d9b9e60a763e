"""A few of an import's faces with their points drawn on, and saying which point is which."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLabel, QWidget

from eyeline.core import Face, Image
from eyeline.core.scheme import EYES, FIVE
from eyeline.gui.canvas.gallery import Gallery, Tile
from eyeline.gui.services.session import Session
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import NO_MARGINS, choice, column, described, row

_SIDE = 148
_MOST_NUMBERED = 30  # more would cover the face


class ImportSample(QWidget):
    named = Signal(str)  # the points' names in order, as `--points` takes them

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._scheme = EYES
        self._indices: dict[str, int] = {}  # of the choices, before the latest
        self.gallery = Gallery(session, _SIDE, framing=1.9, boxes=False)
        described(
            self.gallery, "A few of the faces", "Their points are numbered from 1, and the eyes are rings"
        )
        self.gallery.setFixedHeight(_SIDE + 26)
        self._picker = QWidget()
        layout, self.choices = row(on=self._picker, margins=NO_MARGINS), {}
        for name in FIVE.names:
            title = name.replace("_", " ").capitalize()
            box = self.choices[name] = choice(f"{title} point", "Sides are the subject's")
            box.activated.connect(partial(self._chosen, name))
            layout.addWidget(QLabel(title))
            layout.addWidget(box, 1)
        column(self.gallery, self._picker, on=self, margins=NO_MARGINS)
        self.hide()

    def show_faces(self, sample: list[tuple[Image, Face]]) -> None:
        """An empty sample hides it."""
        tiles = [_tile(image, face) for image, face in sample]
        self.gallery.set_tiles(len(tiles), tiles.__getitem__)
        self._scheme = scheme = next((face.points.scheme for _, face in sample if face.points), EYES)
        for name, box in self.choices.items():
            box.clear()
            is_outlined = name in EYES.names and len(scheme.right_eye) > 1
            box.addItems(
                [
                    "Its outline" if is_outlined else "None",
                    *(f"Point {place + 1}" for place in range(len(scheme))),
                ]
            )
            box.setCurrentIndex(scheme.keys.index(name) + 1 if name in scheme.keys else 0)
        self._remember()
        self._picker.setVisible(scheme != EYES)
        self.setVisible(bool(sample))

    def _remember(self) -> None:
        self._indices = {name: box.currentIndex() for name, box in self.choices.items()}

    def _chosen(self, name: str, index: int) -> None:
        """If another name had that point, the two change places."""
        for other, box in self.choices.items():
            if index and other != name and box.currentIndex() == index:
                box.setCurrentIndex(self._indices[name])
        self._remember()
        pairs = zip(self._scheme.names, self._scheme.keys, strict=True)
        names = ["" if key in self.choices else each.replace(",", " ") for each, key in pairs]
        for each, box in self.choices.items():
            if box.currentIndex():
                names[box.currentIndex() - 1] = each
        self.named.emit(",".join(names))


def _tile(image: Image, face: Face) -> Tile:
    """It frames the points as they lie, since the eyes that would level it may be the wrong ones."""
    scheme = face.points.scheme if face.points else EYES
    frame = Face(x=face.x, y=face.y, size=face.size)
    if face.points and face.points.count > 2:
        low, high = np.nanmin(face.points.xy, axis=0), np.nanmax(face.points.xy, axis=0)
        x, y = ((low + high) / 2).tolist()
        frame = Face(x=x, y=y, size=max(float((high - low).max()), 16.0))
    marks = ("R", "L") if scheme == EYES else tuple(str(place + 1) for place in range(len(scheme)))
    faces = ((face, theme.LABEL, scheme),)
    return Tile(image, faces, image.path, frame=frame, marks=marks if len(marks) <= _MOST_NUMBERED else ())

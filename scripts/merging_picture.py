"""Make the manual's picture of a merge: python scripts/merging_picture.py

The second layer is the demo's labels with one eye moved.
"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QSettings
from screenshots import wait

from eyeline import core
from eyeline.gui.app import views
from eyeline.gui.app.application import create_application, open_window
from eyeline.gui.dialogs.colleagues.merge import MergeDialog

OUT = Path(__file__).parent.parent / "docs" / "images" / "merging.webp"


def add_second_layer(folder: Path) -> None:
    with core.Project.open(folder) as project:
        second = project.add_layer(core.Layer(name="colleague"))
        for number, image in enumerate(project.images()):
            for face in project.faces(project.layer(), image):
                if face.left_eye and face.ipd:
                    off = face.ipd * 0.09 / (1 + number / 8)
                    eye = core.Eye(face.left_eye.x + off, face.left_eye.y + off / 3)
                    project.add_faces(second, image, [face.with_eye("left", eye)])


def main(scratch: Path) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    create_application()
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch))
    add_second_layer(folder := core.write_demo(scratch / "demo"))
    window = open_window([folder])
    wait(lambda: window.session.images.all)
    dialog = views.open_merge(window)
    assert isinstance(dialog, MergeDialog)
    dialog.resize(1200, 620)
    wait(dialog.start.isVisible)
    dialog.start.click()
    wait(lambda: all(each.isEnabled() for each in list(dialog.choices.values())[:3]))
    dialog.grab().save(str(OUT), quality=88)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))

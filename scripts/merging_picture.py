"""Make the manual's picture of a merge: python scripts/merging_picture.py

The second layer is the demo's labels with one eye moved.
"""

from pathlib import Path

from offscreen import application, save, wait, window_on

from eyeline import core
from eyeline.gui.app import views
from eyeline.gui.dialogs.colleagues.merge import MergeDialog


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
    add_second_layer(folder := core.write_demo(scratch / "demo"))
    with window_on(folder) as window:
        dialog = views.open_merge(window)
        assert isinstance(dialog, MergeDialog)
        dialog.resize(1200, 620)
        wait(dialog.start.isVisible)
        dialog.start.click()
        wait(lambda: all(each.isEnabled() for each in list(dialog.choices.values())[:3]))
        save(dialog, "merging")


if __name__ == "__main__":
    with application() as temporary:
        main(temporary)

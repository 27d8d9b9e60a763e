"""The groups of faces that the canvas's context menu offers."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF

from eyeline.core import Face, Scene
from eyeline.core.wording import count_of
from eyeline.gui.canvas.viewport import Viewport
from eyeline.gui.state.many import Picked, Scope


def scopes_on(scene: Scene, viewport: Viewport, selected: Face | None) -> list[Scope]:
    """The selected face, those in view, those on the image, and the image itself."""
    if not (image := scene.image):
        return []

    def scope(title: str, faces: Sequence[Face], noun: str) -> Scope:
        picked = Picked([image], {image.id: faces})
        return Scope(title, lambda: picked, "labels" if noun == "label" else "proposals")

    scopes, view = [], QRectF(0, 0, *viewport.size)
    if selected:
        scopes.append(scope("This face", [selected], "label" if scene.is_label(selected) else "proposal"))
    for noun, faces in (("label", scene.labels), ("proposal", scene.proposals)):
        in_view = [face for face in faces if view.contains(viewport.to_widget(face.centre))]
        if 1 < len(in_view) < len(faces):
            scopes.append(scope(f"The {count_of(len(in_view), noun)} in view", in_view, noun))
        if len(faces) > 1:
            scopes.append(scope(f"All {count_of(len(faces), noun)} here", faces, noun))
    return [*scopes, Scope.of_images("This image", [image])]

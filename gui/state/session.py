"""What the window is showing. Panels read this and listen to it; they never talk to each other."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QApplication

from eyeline.core.errors import EyelineError, SaveError
from eyeline.core.face import Face, Side
from eyeline.core.files.folder import natural_key
from eyeline.core.geometry.pyramid import Tone
from eyeline.core.labelling.proposals import open_proposals, unlabelled
from eyeline.core.store.edits import Edit, FaceChange, History, LayerChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer
from eyeline.gui.services.tasks import Tasks
from eyeline.gui.state.pictures import Pictures
from eyeline.gui.state.scene import Scene

_FRAMES_AHEAD_OF_A_REWIND = 24  # hides the wait for decoding on from the key frame before
_CHANGES_WRITTEN_AT_ONCE = 1000  # more than this would hold the GUI thread


class Written(NamedTuple):
    """What changed in the project file. None stands for "any"."""

    layer_ids: Collection[int] | None = None
    image_ids: Collection[int] | None = None

    def touches(self, layer: Layer | None) -> bool:
        return layer is not None and (self.layer_ids is None or layer.id in self.layer_ids)


def _order(image: Image) -> tuple[str, int]:
    return natural_key(image.path), image.frame or 0


class Session(QObject):
    project_changed = Signal()  # opened or closed
    images_changed = Signal()  # `images`, or the files behind them
    layers_changed = Signal()  # `layers`, `label_layer`, `run`, `shown` or `blind`
    written = Signal(object)  # a Written, after any edit, undo, result or outside change
    applied = Signal(object)  # a new Edit, as opposed to an undo or redo
    leaving = Signal()  # the last moment to save text that is being typed
    settling = Signal(object)  # before that Edit, or with None before moving on: finish what an edit set off
    image_changed = Signal()
    scene_changed = Signal()
    selection_changed = Signal()  # `selected`, which also follows a drag before it is saved
    focus_requested = Signal(object)  # a Face to zoom to
    tone_changed = Signal()
    message = Signal(str)  # for the status bar

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.tasks = Tasks(self)  # abandoned when the project closes
        self.pictures = Pictures(self.tasks, self)
        self.blind = False
        self.tone = Tone()
        self.recover: Callable[[SaveError], bool] = lambda error: False  # True to try the write again
        self._reset(None)

    def _reset(self, project: Project | None) -> None:
        self.project = project
        self.history = History(project.apply if project else lambda edit: None)
        self.images: list[Image] = []
        self.listed: list[Image] = []  # those that pass the list's filters, which is what A and D follow
        self.chosen_images: list[Image] = []  # selected in the list
        self.layers: list[Layer] = project.layers() if project else []
        self.label_layer: Layer | None = project.layer() if project else None
        self.run: Layer | None = next((layer for layer in self.layers if layer.is_run), None)
        self.proposal_run: Layer | None = None
        self.shown: set[int] = set()  # ids of further layers to draw
        self.image: Image | None = None
        self.is_same_clip = False  # as the image shown before
        self.scene = Scene()
        self.selected: Face | None = None
        self.selected_eye: Side | None = None
        self._by_id: dict[int, Image] = {}
        self._rows: dict[int, int] = {}
        self._early_faces: list[tuple[Layer, Face]] = []
        self._asked_for: list[Face] = []

    # The project and its images

    def set_project(self, project: Project | None) -> None:
        """Take over an open project, closing the one before."""
        self.leaving.emit()
        self.settling.emit(None)
        self.tasks.abandon_all()
        if self.project:
            self.project.close()
        self._reset(project)
        self.pictures.clear()
        for signal in (self.project_changed, self.images_changed, self.layers_changed, self.image_changed):
            signal.emit()
        self.scene_changed.emit()
        self.selection_changed.emit()

    def set_images(self, images: list[Image]) -> None:
        self.images = images
        self._by_id = {image.id: image for image in images}
        self.set_listed(images)
        self.images_changed.emit()
        shown = self.image and self._now(self.image)
        if shown or self.listed:
            self.show(shown or self.listed[0])
        elif self.image:
            self._enter(None)

    def _now(self, image: Image) -> Image | None:
        """The image after a scan, or the one that has taken its place."""
        if image.id in self._by_id:
            return self._by_id[image.id]
        namesakes = (other for other in self.images if other.path == image.path)
        return min(namesakes, key=lambda other: abs((other.frame or 0) - (image.frame or 0)), default=None)

    def set_listed(self, images: list[Image]) -> None:
        self.listed = images
        self._rows = {image.id: row for row, image in enumerate(images)}

    def row_of(self, image: Image | None) -> int | None:
        return self._rows.get(image.id) if image else None

    def image_by_id(self, image_id: int) -> Image:
        assert self.project
        return self._by_id.get(image_id) or self.project.image_by_id(image_id)

    def neighbours(self, *steps: int) -> list[Image]:
        """The listed images that many places from the current one, where there are any."""
        before = after = self.row_of(self.image)
        if before is None or after is None:  # filtered out, so it lies between two rows
            before = bisect_left(self.listed, _order(self.image), key=_order) if self.image else 0
            after = before - 1
        rows = (after + step if step > 0 else before + step for step in steps)
        return [self.listed[row] for row in rows if 0 <= row < len(self.listed)]

    def show(self, image: Image, face: Face | None = None) -> None:
        """Go to an image, and with a face, select it and zoom to it."""
        assert self.project
        is_rewinding = image.frame is not None and self.neighbours(-1) == [image]
        ahead = range(-1, -_FRAMES_AHEAD_OF_A_REWIND, -1) if is_rewinding else (1, -1, 2)
        if image != self.image:
            self._enter(image, ahead)
        else:
            self.pictures.show(self.project, image, self.neighbours(*ahead))
        if face:
            self.select(face)
            self.focus_requested.emit(face)

    def _enter(self, image: Image | None, ahead: Sequence[int] = ()) -> None:
        self.leaving.emit()
        self.settling.emit(None)
        self.is_same_clip = bool(
            image and self.image and self._clip_name(image) == (self._clip_name(self.image) or "")
        )
        person, eye = self.selected.person if self.selected and self.is_same_clip else "", self.selected_eye
        self.image, self.selected, self.selected_eye = image, None, None
        self._early_faces, self._asked_for = [], []
        with QSignalBlocker(self.pictures):  # so that no panel sees one image's faces with another's pixels
            if image and self.project:
                self.pictures.show(self.project, image, self.neighbours(*ahead))
            else:
                self.pictures.clear()
        self._load_scene()
        if face := next((label for label in self.scene.labels if person and label.person == person), None):
            self.select(face, eye)
        self.image_changed.emit()
        self.pictures.changed.emit()

    def _clip_name(self, image: Image) -> str | None:
        return self.project.sampling.clip_name(image) if self.project else None

    # Layers

    def choose(self, layer: Layer) -> None:
        """Make it the run that is shown, or the label layer that is edited."""
        self.leaving.emit()
        if layer.is_run:
            self.run = layer
        else:
            self.label_layer = layer
        self.reload_layers()

    def set_shown(self, layer_ids: set[int]) -> None:
        self.shown = layer_ids
        self.reload_layers()

    def set_blind(self, blind: bool) -> None:
        self.blind = blind
        self.reload_layers()

    def reload_layers(self) -> None:
        """Call after adding or deleting a run."""
        if self.project:
            self.layers = self.project.layers()
            by_id = {layer.id: layer for layer in self.layers}
            first_run = next((layer for layer in self.layers if layer.is_run), None)
            self.label_layer = (self.label_layer and by_id.get(self.label_layer.id)) or self.project.layer()
            self.run = (self.run and by_id.get(self.run.id)) or first_run
            self.proposal_run = self.proposal_run and by_id.get(self.proposal_run.id)
        self._load_scene()
        self.layers_changed.emit()

    def set_tone(self, tone: Tone) -> None:
        self.tone = tone
        self.tone_changed.emit()

    # Faces on the current image

    def select(self, face: Face | None, eye: Side | None = None) -> None:
        self.leaving.emit()
        self.selected, self.selected_eye = face and self.scene.faces.get(face.id), eye
        self.selection_changed.emit()

    def preview(self, face: Face) -> None:
        """Show the selected face as a drag has it, without saving."""
        self.selected = face
        self.selection_changed.emit()

    def add_early_face(self, run: Layer, image: Image, face: Face) -> None:
        """Show a face that a run has found while it goes on with the image."""
        if image == self.image:
            self._early_faces.append((run, face))
            self._load_scene()

    def drop_early_faces(self) -> None:
        self._early_faces = []
        self._load_scene()

    def add_proposal(self, face: Face) -> None:
        """Offer a face that the user asked for, even on a done image, unless it is there already."""
        if unlabelled([*self.scene.labels, *self.scene.proposals], [face]):
            self._asked_for.append(face)
            self._load_scene()
            self.select(face)
        else:
            self.message.emit("That face is marked already.")

    def _load_scene(self) -> None:
        before = self.selected and self.scene.faces.get(self.selected.id)
        self.scene = self._read_scene()
        after = self.selected and self.scene.faces.get(self.selected.id)
        if after != before or not after:  # otherwise a drag in progress carries on
            self.selected = after
        self.scene_changed.emit()
        self.selection_changed.emit()

    def _read_scene(self) -> Scene:
        project, image, label_layer = self.project, self.image, self.label_layer
        if not (project and image and label_layer):
            return Scene()

        def faces(layer: Layer | None) -> list[Face]:
            if layer is None or (layer.is_run and self.blind):
                return []
            return project.faces(layer, image) or [f for run, f in self._early_faces if run.id == layer.id]

        labels, marks = faces(label_layer), project.marks(label_layer, image)
        proposals = open_proposals(labels, marks, faces(self.proposal_run))
        if not self.blind:
            proposals += open_proposals([*labels, *proposals], marks._replace(done=False), self._asked_for)
        further = [x for x in self.layers if x.id in self.shown and x not in (label_layer, self.run)]
        estimates = faces(self.run)
        if marks.rejected and not marks.done:  # a rejected proposal must not stay on as an estimate
            gone = set(marks.rejected.split()) & {face.id for face in unlabelled(labels, estimates)}
            estimates = [face for face in estimates if face.id not in gone]
        return Scene(labels, marks, proposals, estimates, [(layer, faces(layer)) for layer in further])

    # Edits

    def apply(self, edit: Edit) -> bool:
        """Save an edit as one undo step. False if it could not be saved, which the user has been told."""
        if edit.changes:
            self.settling.emit(edit)
            if not self._step(lambda: self.history.apply(edit), len(edit.changes)):
                return False
            self.applied.emit(edit)
        return True

    def undo(self) -> None:
        self._retrace("Undid", self.history.undoable, self.history.undo)

    def redo(self) -> None:
        self._retrace("Redid", self.history.redoable, self.history.redo)

    def announce(self, written: Written) -> None:
        """Tell the panels about something that was written to the project file."""
        if written.layer_ids is None:
            self.reload_layers()
        elif self.image and (written.image_ids is None or self.image.id in written.image_ids):
            self._load_scene()
        self.written.emit(written)

    def _retrace(self, verb: str, steps: Sequence[Edit], take: Callable[[], Edit]) -> None:
        self.leaving.emit()
        self.settling.emit(None)
        if not (steps and (edit := self._step(take, len(steps[-1].changes)))):
            return
        self.message.emit(f"{verb} {edit.title}.")
        here = self.image.id if self.image and self.image.id in edit.image_ids else None
        changes = (change for change in edit.changes if not isinstance(change, LayerChange))
        if not (change := next((c for c in changes if here in (None, c.image_id)), None)):
            return
        layer = next((layer for layer in self.layers if layer.id == change.layer_id), None)
        if layer and layer not in (self.label_layer, self.run):
            self.choose(layer)
        self.show(self.image_by_id(change.image_id))
        if isinstance(change, FaceChange) and change.after and len(edit.changes) == 1:
            self.select(change.after, self.selected_eye)

    def _step(self, take: Callable[[], Edit], size: int) -> Edit | None:
        def work(_: object = None) -> tuple[Edit, Written]:
            edit = take()
            return edit, Written(edit.layer_ids, edit.layer_ids and edit.image_ids)

        while True:
            try:
                if size <= _CHANGES_WRITTEN_AT_ONCE:
                    edit, written = work()
                else:
                    window = QApplication.activeWindow()
                    edit, written = self.tasks.wait_for(work, "Saving…", window, cancellable=False)
                break
            except EyelineError as error:
                if not (isinstance(error, SaveError) and self.recover(error)):
                    self.select(self.selected)  # takes back what a drag showed
                    self.message.emit(f"Not saved. {error}")
                    return None
        self.announce(written)
        return edit

"""Random copies, moves, swaps and edits of files, with labelling and undo between them.

Each picture is one grey level with a bright pixel at each eye, and a label's note names its picture.
"""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from PIL import Image

from eyeline.core.face import Face
from eyeline.core.labelling.confirmation import confirmation
from eyeline.core.store.edits import Edit, FaceChange, History
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer

NAMES = st.sampled_from(["a.png", "b.png", "s1/a.png", "s1/b.png", "s2/a.png"])
LAYERS = st.sampled_from(["truth", "predictions"])
EYE = 255


def save(file, picture, orientation=1, comment=""):
    pixels = np.full((12, 20), picture, np.uint8)
    pixels[3, [2 + picture % 5, 15]] = EYE
    (exif := Image.Exif()).update({0x0112: orientation, 0x010E: comment})
    file.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(file, exif=exif, compress_level=0)


class MovingFiles(RuleBasedStateMachine):
    """`files` gives each name its picture.

    A picture is `tangled` once it has a copy, or its labels have been mixed with others. Then they need not
    find it again.
    """

    @initialize(elsewhere=st.booleans())
    def start(self, elsewhere):
        self.top = Path(tempfile.mkdtemp())
        self.folder, self.file = self.top / "photos", self.top / "x.eyeline" if elsewhere else None
        self.folder.mkdir()
        self.files, self.pictures, self.away, self.labels = {}, 0, [], set()
        self.tangled = set()
        for name in ("a.png", "s1/a.png", "s2/a.png"):
            self.new_picture(name)
        self.open(self.folder)
        self.project.add_layer(Layer(name="predictions", is_run=True))
        for name in self.files:
            self.label(name, "truth")

    def open(self, path):
        self.project = Project.open(path, self.file)
        self.history, self.steps = History(self.project.apply), []

    def teardown(self):
        self.project.close()
        shutil.rmtree(self.top)

    @rule(name=NAMES)
    def new_picture(self, name):
        self.pictures += 1
        self.put(name, self.pictures)

    def put(self, name, picture, **how):
        if self.files.get(name, picture) != picture:
            self.away.append(self.files[name])
        save(self.folder / name, picture, **how)
        self.files[name] = picture

    @rule(name=NAMES, orientation=st.integers(1, 8), comment=st.sampled_from(["", "five stars"]))
    def change_metadata(self, name, orientation, comment):
        if name in self.files:
            self.put(name, self.files[name], orientation=orientation, comment=comment)

    @rule(old=NAMES, new=NAMES, how=st.sampled_from([shutil.copy, shutil.copy2, shutil.move]))
    def copy_or_move(self, old, new, how):
        if old in self.files and old != new:
            self.take_away(new)
            self.tangled |= set() if how is shutil.move else {self.files[old]}
            how(self.folder / old, self.folder / new)
            self.files[new] = self.files.pop(old) if how is shutil.move else self.files[old]

    @rule(first=NAMES, second=NAMES)
    def swap(self, first, second):
        if first in self.files and second in self.files and first != second:
            for old, new in ((first, "spare"), (second, first), ("spare", second)):
                (self.folder / old).rename(self.folder / new)
            self.files[first], self.files[second] = self.files[second], self.files[first]

    @rule(name=NAMES)
    def take_away(self, name):
        if name in self.files:
            (self.folder / name).unlink()
            self.away.append(self.files.pop(name))

    @precondition(lambda self: self.away)
    @rule(name=NAMES, orientation=st.sampled_from([1, 6]), which=st.integers(0, 9))
    def bring_back(self, name, orientation, which):
        self.put(name, self.away.pop(which % len(self.away)), orientation=orientation)

    @rule(name=NAMES, layer=LAYERS)
    def label(self, name, layer):
        if name in self.files:
            image = self.project.image(name)
            eyes = np.argwhere(self.project.pixels(image) == EYE)[:, ::-1].tolist()
            face = Face.from_eyes(*eyes, note=str(self.files[name]))
            if self.project.marks(layer := self.project.layer(layer), image).review:
                self.tangled |= {self.files[name], *(int(f.note) for f in self.project.faces(layer, image))}
            self.history.apply(Edit("add", [FaceChange(layer.id, image.id, None, face)]))
            self.labels.add(face.id)
            self.steps.append(face.id)

    @rule(name=NAMES, layer=LAYERS)
    def confirm(self, name, layer):
        """As a user would: by putting right whatever belongs to another picture."""
        if name in self.files:
            image, layer = self.project.image(name), self.project.layer(layer)
            eyes = np.argwhere(self.project.pixels(image) == EYE)[:, ::-1].tolist()
            right = Face.from_eyes(*eyes, note=str(self.files[name]))
            if self.project.marks(layer, image).review:
                faces = self.project.faces(layer, image)
                self.tangled |= {self.files[name], *(int(face.note) for face in faces)}
                changes = [FaceChange(layer.id, image.id, f, replace(right, id=f.id)) for f in faces]
                changes += confirmation(self.project, [layer], [image]).changes
                self.history.apply(Edit("confirm", changes))
                self.steps.append(None)

    @precondition(lambda self: self.history.undoable)
    @rule(and_redo=st.booleans())
    def undo(self, and_redo):
        self.tangled |= set(range(self.pictures + 1))
        self.history.undo()
        if and_redo:
            self.history.redo()
        else:
            self.labels.discard(self.steps.pop())

    @rule(way_in=st.sampled_from([".", "s1", "s2", "s1/a.png", "s2/a.png"]))
    def reopen(self, way_in):
        self.project.close()
        self.open(self.folder / way_in if (self.folder / way_in).exists() else self.folder)
        assert self.project.root == self.folder
        self.no_label_lies_unmarked_on_other_pixels()

    @rule()
    def no_label_lies_unmarked_on_other_pixels(self):
        self.project.scan()
        assert not self.project.scan()
        assert {image.path for image in self.project.images() if not image.missing} == self.files.keys()
        for layer in self.project.layers():
            for image in self.project.images():
                if not (image.missing or self.project.marks(layer, image).review):
                    pixels = self.project.pixels(image)
                    for face in self.project.faces(layer, image):
                        assert face.note == str(self.files[image.path])
                        assert [pixels[round(y), round(x)] for x, y in face.visible_eyes] == [EYE, EYE]
                else:
                    pictures = {int(face.note) for face in self.project.faces(layer, image)}
                    assert not pictures & set(self.files.values()) - self.tangled, "its picture is there"

    @invariant()
    def no_label_is_lost(self):
        stored = self.project.database.read("SELECT id FROM face")
        assert self.labels <= {id_ for (id_,) in stored}


TestMovingFiles = MovingFiles.TestCase
TestMovingFiles.settings = settings(max_examples=60, stateful_step_count=40)

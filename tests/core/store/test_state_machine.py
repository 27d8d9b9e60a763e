"""Random edits, undo, redo, imports, runs, renames and reopening, against a model made of dictionaries."""

import copy
import shutil
import tempfile
from pathlib import Path

from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from PIL import Image

from eyeline.core.estimators.runs import estimator_of, run_for
from eyeline.core.estimators.work import estimate_image
from eyeline.core.face import CLICKED, Eye, Face
from eyeline.core.formats.importing import plan_import
from eyeline.core.store.edits import Edit, FaceChange, History, MarksChange
from eyeline.core.store.project import Project

PICTURES = st.integers(0, 2)
PLACES = st.sampled_from([10, 70, 130])  # far enough apart to be different faces


class Editing(RuleBasedStateMachine):
    """The model gives each picture a done flag and, by place, the height of that face's left eye."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.names = [f"{number}.png" for number in range(3)]
        for number, name in enumerate(self.names):
            Image.new("L", (170, 40), number).save(self.folder / name)
        self.model = {"faces": [{}, {}, {}], "done": [False] * 3}
        self.processed = set()
        self.open()

    def open(self):
        self.project = Project.open(self.folder)
        self.truth, self.history = self.project.layer(), History(self.project.apply)
        self.past, self.future = [], []

    def teardown(self):
        self.project.close()
        shutil.rmtree(self.folder)

    def image(self, picture):
        return self.project.image(self.names[picture])

    def stored(self, picture):
        return {face.right_eye.x: face for face in self.project.faces(self.truth, self.image(picture))}

    def step(self, edit):
        self.history.apply(edit)
        self.past.append(copy.deepcopy(self.model))
        self.future.clear()

    @rule(picture=PICTURES, place=PLACES, height=st.floats(8, 12))
    def click_or_drag(self, picture, place, height):
        before = self.stored(picture).get(place)
        face = before or Face.from_eyes((place, 10), (place + 10, 10), eyes_source=CLICKED)
        after = face.with_eye("left", Eye(place + 10, height))
        self.step(Edit("edit", [FaceChange(self.truth.id, self.image(picture).id, before, after)]))
        self.model["faces"][picture][place] = height

    @rule(picture=PICTURES, place=PLACES)
    def delete(self, picture, place):
        if face := self.stored(picture).get(place):
            self.step(Edit("delete", [FaceChange(self.truth.id, self.image(picture).id, face, None)]))
            del self.model["faces"][picture][place]

    @rule(picture=PICTURES, done=st.booleans())
    def mark(self, picture, done):
        marks = self.project.marks(self.truth, image := self.image(picture))
        self.step(Edit("mark", [MarksChange(self.truth.id, image.id, marks, marks._replace(done=done))]))
        self.model["done"][picture] = done

    @rule(picture=PICTURES, place=PLACES)
    def import_a_face(self, picture, place):
        """At a place that has a label already, the file agrees with it, so nothing may be added."""
        height = self.model["faces"][picture].get(place, 10.0)
        header = "image,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
        (file := self.folder / "in.csv").write_text(
            f"{header}\n{self.names[picture]},{place},10,{place + 10},{height}\n"
        )
        if (edit := plan_import(self.project, file).edit).changes:
            self.step(edit)
        self.model["faces"][picture][place] = height

    @precondition(lambda self: self.past)
    @rule()
    def undo(self):
        self.history.undo()
        self.future.append(self.model)
        self.model = self.past.pop()

    @precondition(lambda self: self.future)
    @rule()
    def redo(self):
        self.history.redo()
        self.past.append(self.model)
        self.model = self.future.pop()

    @rule(picture=PICTURES)
    def run(self, picture):
        run = run_for(self.project, "sweep", {"orientations": "0"})
        self.project.store_results(
            run, [estimate_image(estimator_of(self.project, run), self.image(picture), self.project.pixels)]
        )
        self.processed.add(picture)

    @rule(picture=PICTURES, name=st.sampled_from(["0.png", "1.png", "2.png", "é.png"]))
    def rename(self, picture, name):
        if name not in self.names:
            (self.folder / self.names[picture]).rename(self.folder / name)
            self.names[picture] = name
            self.project.scan()

    @rule()
    def reopen(self):
        self.project.close()
        self.open()

    @invariant()
    def the_project_is_as_the_model_says(self):
        images = [self.image(picture) for picture in range(3)]
        faces = [
            sorted((f.right_eye.x, f.left_eye.y) for f in self.project.faces(self.truth, i)) for i in images
        ]
        assert faces == [sorted(each.items()) for each in self.model["faces"]]
        assert [self.project.marks(self.truth, image).done for image in images] == self.model["done"]
        assert sorted(image.path for image in self.project.images()) == sorted(self.names)
        for run in self.project.layers()[1:]:
            assert self.project.done_ids(run) == {images[picture].id for picture in self.processed}


TestEditing = Editing.TestCase
TestEditing.settings = settings(max_examples=25, stateful_step_count=30)

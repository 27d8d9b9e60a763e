"""A model that follows a layer's labels. Import this only to learn: it loads the `learned` estimator."""

import hashlib
import threading
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from eyeline.core.estimators.learned.estimator import Learned
from eyeline.core.estimators.learned.examples import Example, read_examples
from eyeline.core.estimators.learned.learning.curve import Curve, learning_curve
from eyeline.core.estimators.learned.learning.learner import Learner
from eyeline.core.estimators.learned.learning.lessons import keys_of
from eyeline.core.estimators.learned.learning.training import Learning, learn
from eyeline.core.estimators.learned.model_file import FORMAT
from eyeline.core.files.atomic_write import WriteReport
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.scheme import EYES
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer

_FIRST_STEP, _LARGEST_STEP = 8, 50  # new faces, or images without any, in one update


class Taught(NamedTuple):
    layer: Layer
    learning: Learning
    stamp: str  # the same for the same labels, also after the project is opened again
    waiting: int  # images that later updates will take in

    def estimator(self) -> Learned:
        return Learned(model=self.learning.model)

    def save(self, project: Project, file: Path, overwrite: bool = False) -> WriteReport:
        to = FORMAT.destination(project, self.layer, file, overwrite=overwrite)
        return to.write_file(FORMAT.pack(self.learning.model), [e.image.id for e in self.learning.examples])


class Teacher:
    """Of one layer. Threads take turns."""

    def __init__(self, project: Project) -> None:
        self._project, self._learner, self._turn = project, Learner(), threading.Lock()
        self._taught: Taught | None = None
        self._scheme = EYES
        self._taken: set[int] = set()  # the ids of the images that updates have taken in

    def update(self, layer: Layer, edited: Collection[int] = (), progress: Progress = UNWATCHED) -> Taught:
        """Many new labels are taken a step at a time, `edited` images first, so a small model comes soon.

        Call it again while some are `waiting`.
        """
        with self._turn:
            if self._scheme != layer.scheme:
                self._scheme, self._taken = layer.scheme, set()
            self._taught = None
            images, waiting = self._next_step(layer, set(edited))
            learning = learn(
                self._project, layer, images, progress=progress, learner=self._learner, preferred=edited
            )
            self._taught = Taught(layer, learning, _stamp(layer, learning.examples), waiting)
            return self._taught

    def curve(self, progress: Progress = UNWATCHED) -> Curve | None:
        """Of the last update, or None if that did not finish."""
        with self._turn:
            if not self._taught:
                return None
            examples = self._taught.learning.examples
            return learning_curve(self._learner, examples, self._project.pixels, progress)

    def _next_step(self, layer: Layer, edited: set[int]) -> tuple[list[Image] | None, int]:
        """The images to learn from, or None for all, and how many that leaves waiting."""
        marked = dict.fromkeys(self._project.all_marks(layer), 1) | self._project.face_counts(layer)
        taken = sum(count for id_, count in marked.items() if id_ in self._taken)
        room = min(max(_FIRST_STEP, taken), _LARGEST_STEP)
        if sum(marked.values()) - taken > room:
            examples = read_examples(self._project, layer, preferred=edited).examples
            for example in sorted(examples, key=lambda each: not each.labels):
                if room > 0 and example.image.id not in self._taken:
                    self._taken.add(example.image.id)
                    room -= len(example.labels) or 1
            images = [example.image for example in examples if example.image.id in self._taken]
            if len(images) < len(examples):
                return images, len(examples) - len(images)
        self._taken = set(marked)
        return None, 0


def _stamp(layer: Layer, examples: Sequence[Example]) -> str:
    keys = sorted(repr(keys_of(example)[0]) for example in examples)
    return hashlib.sha256(repr((Learned.version, layer.scheme.id, keys)).encode()).hexdigest()[:16]

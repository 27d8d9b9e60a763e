"""Keeps a model up to date with the labels, at a cost that depends only on what changed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from eyeline.core.errors import EyelineError, ImageError
from eyeline.core.estimators.learned.backbone.tokens import load_backbone
from eyeline.core.estimators.learned.examples import FEWEST_FACES, Example
from eyeline.core.estimators.learned.guide import guide_of
from eyeline.core.estimators.learned.heads.ridge import Ridge, Rows
from eyeline.core.estimators.learned.layout import Layout
from eyeline.core.estimators.learned.learning.lessons import Lesson, keys_of, plan_lessons
from eyeline.core.estimators.learned.learning.looks import Look
from eyeline.core.estimators.learned.model import TILT_STEP, Habits, Model, head_outputs
from eyeline.core.estimators.learned.shapes import ShapeModel
from eyeline.core.estimators.learned.stages import Stages, plan_stages
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.scheme import Scheme
from eyeline.core.store.records import Image
from eyeline.core.threads import core_count, one_blas_thread

Load = Callable[[Image], Pixels]

_LOOKS_PER_BATCH = 100


class Learner:
    """One thread uses it at a time. If an update is cancelled, the next goes on from there."""

    def __init__(self) -> None:
        self.unreadable: dict[Image, str] = {}  # passed over, with the cause
        self._sums: _Sums | None = None

    def update(
        self, scheme: Scheme, examples: Sequence[Example], load: Load, progress: Progress = UNWATCHED
    ) -> Model:
        """The model of exactly these examples. What was learned from any others is taken out."""
        labels = [label for example in examples for label in example.labels]
        _check_enough(len(labels))
        load_backbone()
        layout = Layout.of(scheme, labels)
        if not (self._sums and self._sums.layout.resembles(layout)):
            eyes = [eye[0] for eye in layout.eyes if len(eye) == 1]
            self._sums = _Sums(layout, plan_stages(layout.shape, len(layout.points), eyes, layout.mirror))
        sums, keys = self._sums, [keys_of(example) for example in examples]
        self.unreadable = {}
        with one_blas_thread(), ThreadPoolExecutor(core_count()) as pool:
            sums.remove(sums.lessons.keys() - {key for own in keys for key in own})
            lacking = [each for each, own in zip(examples, keys, strict=True) if own[0] not in sums.lessons]
            for batch in self._batches(sums, progress.each(lacking), load):
                taken = [[pool.submit(look.take) for look in looks] for _, looks in batch]
                for (lesson, _), futures in zip(batch, taken, strict=True):
                    lesson.rows.extend(rows for future in futures for rows in future.result())
                sums.add([lesson for lesson, _ in batch])
            return sums.model()

    def model_of(self, images: Collection[Image]) -> Model:
        """A model of only those images, from what the last update computed."""
        assert self._sums
        part = _Sums(self._sums.layout, self._sums.stages)
        with one_blas_thread():
            part.add([lesson for lesson in self._sums.lessons.values() if lesson.example.image in images])
            return part.model()

    def _batches(
        self, sums: "_Sums", examples: Iterable[Example], load: Load
    ) -> Iterator[list[tuple[Lesson, list[Look]]]]:
        batch: list[tuple[Lesson, list[Look]]] = []
        faces = sum(lesson.face is not None for lesson in sums.lessons.values())
        for example in examples:
            try:
                pixels = load(example.image)
            except ImageError as error:
                self.unreadable[example.image] = str(error)
                continue
            for lesson, looks in plan_lessons(sums.layout, sums.stages, example, pixels, sums.lessons, faces):
                batch.append((lesson, looks))
                faces += lesson.face is not None
                if sum(len(each) for _, each in batch) >= _LOOKS_PER_BATCH:
                    yield batch
                    batch = []
        yield batch


class _Sums:
    """The lessons, and the regressions that have summed them."""

    def __init__(self, layout: Layout, stages: Stages) -> None:
        self.layout, self.stages = layout, stages
        self.lessons: dict[Hashable, Lesson] = {}
        self._ridges = {name: Ridge(outputs) for name, outputs in head_outputs(stages).items()}

    def add(self, lessons: Sequence[Lesson]) -> None:
        self._sum(lessons, 1.0)
        self.lessons |= {lesson.key: lesson for lesson in lessons}

    def remove(self, keys: Iterable[Hashable]) -> None:
        self._sum([self.lessons.pop(key) for key in keys], -1.0)

    def model(self) -> Model:
        lessons, layout = self.lessons.values(), self.layout
        faces = [lesson.face for lesson in lessons if lesson.face]
        _check_enough(len(faces))
        shapes = [face.shape for face in faces]
        if layout.is_symmetric:
            shapes += [-shape[layout.mirror].conj() for shape in shapes]
        habits = Habits(
            smallest_share=min(face.share for face in faces),
            has_groups=len({lesson.example.image for lesson in lessons if lesson.face}) < len(faces),
            has_mistakes=any(lesson.mistakes for lesson in lessons),
            tilts=tuple(sorted({float(round(face.tilt / TILT_STEP) * TILT_STEP % 360) for face in faces})),
        )
        return Model(
            layout,
            self.stages,
            {name: ridge.solve() for name, ridge in self._ridges.items()},
            ShapeModel.of(shapes),
            habits,
            guide_of(layout, [face.matches for face in faces if face.matches]),
            len(faces),
            frozenset(lesson.example.picture for lesson in lessons) - {""},
        )

    def _sum(self, lessons: Iterable[Lesson], sign: float) -> None:
        by_head: dict[str, list[Rows]] = defaultdict(list)
        for lesson in lessons:
            for rows in lesson.rows:
                by_head[rows.head].append(rows)
        for head, batch in by_head.items():
            self._ridges[head].add(batch, sign)


def _check_enough(faces: int) -> None:
    if faces < FEWEST_FACES:
        raise EyelineError(f"Learning needs {FEWEST_FACES} faces with two points or more. There are {faces}.")

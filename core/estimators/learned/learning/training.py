"""Training a model once, on a layer of a project."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.learned.examples import Example, read_examples
from eyeline.core.estimators.learned.learning.learner import Learner
from eyeline.core.estimators.learned.model import Model
from eyeline.core.estimators.learned.model_file import FORMAT
from eyeline.core.files.atomic_write import WriteReport
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer
from eyeline.core.wording import count_of


class Learning(NamedTuple):
    model: Model
    examples: list[Example]
    notes: list[str]  # what was left out

    @property
    def summary(self) -> str:
        model = self.model
        finder = "`eyenet` helps to find them" if model.guide else "it finds them by itself"
        points, faces = count_of(len(model.layout.points), "point"), count_of(model.faces, "face")
        return f"Learned {points} from {faces}, and {finder}."

    def save(self, file: Path | str) -> WriteReport:
        """It replaces an earlier learned model, but no other kind of file."""
        return FORMAT.save(self.model, Path(file))


def learn(
    project: Project,
    layer: Layer | None = None,
    images: Iterable[Image] | None = None,
    where: str | None = None,
    *,
    progress: Progress = UNWATCHED,
    learner: Learner | None = None,
    preferred: Iterable[int] = (),
) -> Learning:
    """Pass the same `learner` again, and only what has changed is computed. See `read_examples`."""
    layer, learner = layer or project.layer(), learner or Learner()
    examples, notes = read_examples(project, layer, images, where, set(preferred))
    try:
        model = learner.update(layer.scheme, examples, project.pixels, progress)
    except EyelineError as error:
        raise EyelineError(" ".join([str(error), *notes, *learner.unreadable.values()][:6])) from error
    notes += [f"Left out: {cause}." for cause in learner.unreadable.values()]
    if odd := [e.image for e in examples for label in e.labels if not model.layout.holds(label)]:
        why = "whose points do not lie as the others' do"
        notes.append(f"Left out: {count_of(len(odd), 'face')} {why}, such as one on {odd[0]}.")
    if lacking := [name for n, name in enumerate(layer.scheme.names) if n not in model.layout.points]:
        names = ", ".join(lacking[:5]) + (" and more" if len(lacking) > 5 else "")
        notes.append(f"Left out: {count_of(len(lacking), 'point')} that too few labels show ({names}).")
    return Learning(model, [each for each in examples if each.image not in learner.unreadable], notes)

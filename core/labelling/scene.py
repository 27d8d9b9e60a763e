"""The faces that a labeller sees on one image."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from eyeline.core.face import Face
from eyeline.core.geometry.plane import Floats, Point
from eyeline.core.labelling.proposals import open_on_each, open_proposals, shown_in, unlabelled
from eyeline.core.matching import Pair, match_each, match_faces
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.scheme import EYES, Scheme
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Marks

IMAGES_AT_ONCE = 500  # bounds the memory, and how long other threads wait


@dataclass(frozen=True)
class Scene:
    image: Image | None = None
    layer: Layer | None = None  # holds `labels` and `marks`
    run: Layer | None = None  # holds `estimates`
    proposal_run: Layer | None = None
    labels: list[Face] = field(default_factory=list)
    marks: Marks = field(default_factory=Marks)
    proposals: list[Face] = field(default_factory=list)
    estimates: list[Face] = field(default_factory=list)
    others: list[tuple[Layer, list[Face]]] = field(default_factory=list)

    @property
    def scheme(self) -> Scheme:
        """Of the points that are edited."""
        return self.layer.scheme if self.layer else EYES

    @cached_property
    def faces(self) -> dict[str, Face]:
        """What can be selected, by id. A label hides the proposal that it was accepted from."""
        return {face.id: face for face in (*self.estimates, *self.proposals, *self.labels)}

    @cached_property
    def truth_of(self) -> dict[str, Face]:
        """The label that each estimate matches, by the estimate's id."""
        return _truth_of(match_faces(self.labels, self.estimates))

    def estimate_of(self, face: Face) -> Face | None:
        """The estimate that matches a label, or that the face itself is."""
        matches = (e for e in self.estimates if self.truth_of.get(e.id, e).id == face.id or e.id == face.id)
        return next(matches, None)

    def face_at(self, point: Point) -> Face | None:
        """The nearest face under a point, preferring one that can be edited."""
        under = [face for face in self.faces.values() if math.dist(face.centre, point) < 0.7 * face.size]
        return min(under, key=lambda f: (not self.is_editable(f), math.dist(f.centre, point)), default=None)

    def point_near(self, point: Point) -> tuple[Face, int] | None:
        """The nearest point that can be edited, as its face and its place in the scheme."""
        distances = np.linalg.norm(self._editable_points - point, axis=2)
        if np.isnan(distances).all():
            return None
        number, place = divmod(int(np.nanargmin(distances)), len(self.scheme))
        return [*self.labels, *self.proposals][number], place

    @cached_property
    def _editable_points(self) -> Floats:
        rows = [face.points_in(self.scheme).xy for face in (*self.labels, *self.proposals)]
        return np.reshape(rows, (len(rows), len(self.scheme), 2))

    def scheme_of(self, face: Face) -> Scheme:
        """A proposal has the points of the label that it would become."""
        return self.run.scheme if self.run and not self.is_editable(face) else self.scheme

    def is_label(self, face: Face) -> bool:
        return face.id in self._label_ids

    @cached_property
    def _label_ids(self) -> set[str]:
        return {label.id for label in self.labels}

    def is_proposal(self, face: Face) -> bool:
        return any(proposal.id == face.id for proposal in self.proposals)

    def is_editable(self, face: Face) -> bool:
        return self.is_label(face) or self.is_proposal(face)


def read_scene(
    project: Project,
    image: Image,
    layer: Layer,
    run: Layer | None = None,
    proposal_run: Layer | None = None,
    further: Sequence[Layer] = (),
    *,
    asked_for: Sequence[Face] = (),
    unstored: Mapping[int, list[Face]] | None = None,
) -> Scene:
    """`asked_for` are proposed even on a done image. `unstored` is what runs have found so far, by id."""

    def faces(of: Layer | None) -> list[Face]:
        return project.faces(of, image) or list((unstored or {}).get(of.id, ())) if of else []

    labels, marks, estimates = faces(layer), project.marks(layer, image), faces(run)
    proposals = open_proposals(labels, marks, shown_in(layer.scheme, faces(proposal_run)))
    asked_for = shown_in(layer.scheme, asked_for)
    proposals += open_proposals([*labels, *proposals], marks._replace(done=False), asked_for)
    if marks.rejected and not marks.done:  # a rejected proposal must not stay on as an estimate
        gone = set(marks.rejected.split()) & {face.id for face in unlabelled(labels, estimates)}
        estimates = [face for face in estimates if face.id not in gone]
    others = [(other, faces(other)) for other in further]
    return Scene(image, layer, run, proposal_run, labels, marks, proposals, estimates, others)


def read_scenes(
    project: Project,
    images: Sequence[Image],
    layer: Layer,
    run: Layer | None = None,
    proposal_run: Layer | None = None,
    *,
    with_labels: bool = True,
    progress: Progress = UNWATCHED,
) -> Iterator[Scene]:
    """Of many images, for editing and not for drawing: the estimates include those that were rejected."""
    no_marks = Marks()
    for start in range(0, len(images), IMAGES_AT_ONCE):
        progress.report(start, len(images))
        some = images[start : start + IMAGES_AT_ONCE]
        stored = project.all_marks(layer, ids := [image.id for image in some])
        marks = [stored.get(id_, no_marks) for id_ in ids]
        undone = [id_ for id_, each in zip(ids, marks, strict=True) if not each.done]
        labels, estimates, found = (
            _faces_on(project, of, ids, among)
            for of, among in ((layer if with_labels else None, ids), (run, ids), (proposal_run, undone))
        )
        proposals = found
        if any(found):
            shown = [shown_in(layer.scheme, faces) for faces in found]
            proposals = open_on_each(list(zip(labels, marks, shown, strict=True)))
        pairs = match_each(list(zip(labels, estimates, strict=True))) if run else None
        for n, image in enumerate(some):
            scene = Scene(image, layer, run, proposal_run, labels[n], marks[n], proposals[n], estimates[n])
            if pairs:
                vars(scene)["truth_of"] = _truth_of(pairs[n])  # fills the cache, which is slow one by one
            yield scene


def first_not_done(project: Project, layer: Layer, images: Sequence[Image]) -> Image | None:
    """Missing images are passed over."""
    for start in range(0, len(images), IMAGES_AT_ONCE):
        some = images[start : start + IMAGES_AT_ONCE]
        done = project.done_ids(layer, (image.id for image in some))
        if image := next((each for each in some if each.id not in done and not each.missing), None):
            return image
    return None


def _faces_on(project: Project, layer: Layer | None, ids: list[int], among: list[int]) -> list[list[Face]]:
    faces = project.all_faces(layer, among) if layer else {}
    return [faces.get(id_, []) for id_ in ids]


def _truth_of(pairs: list[Pair]) -> dict[str, Face]:
    return {found.id: truth for truth, found in pairs if truth and found}

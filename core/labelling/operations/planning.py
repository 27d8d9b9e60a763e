"""Turning an operation on any number of faces or images into one edit, with a count of what it skips."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Flag, auto
from types import MappingProxyType
from typing import Literal, NamedTuple

from eyeline.core.attributes import Values
from eyeline.core.errors import EyelineError
from eyeline.core.face import Face
from eyeline.core.garbage import without_garbage_collection
from eyeline.core.labelling.scene import Scene, read_scenes
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.edits import Change, Edit, FaceChange, MarksChange
from eyeline.core.store.filters import Filter
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer
from eyeline.core.wording import count_of

_MOST_REASONS = 4


class Needs(Flag):
    """What an operation reads besides the marks. The rest is left unread, which saves time."""

    MARKS = 0
    LABELS = auto()
    PROPOSALS = auto()
    ESTIMATES = auto()
    VALUES = auto()


class Subject(NamedTuple):
    """An image that is operated on, and for an operation on faces, which of them."""

    scene: Scene
    faces: Sequence[Face] = ()
    values: Values = MappingProxyType({})  # the image's attributes
    is_searched: bool = True  # by the run that proposes


@dataclass(frozen=True)
class Operation:
    """Its rule gives the changes for one face or image, and raises EyelineError to skip that one."""

    title: str  # of the undo step
    outcome: str  # such as "Flagged {}", which takes the count
    noun: Literal["image", "face", "proposal"]
    rule: Callable[..., Sequence[Change]]  # of a Subject, or else of a Scene and a Face
    needs: Needs = Needs.LABELS
    question: str = ""  # to ask before it is done to more than one. It takes the count too


class Plan(NamedTuple):
    """Nothing is stored until `edit` is applied."""

    operation: Operation
    edit: Edit
    changed: int
    unchanged: int
    skipped: dict[str, int]  # how many, by the reason
    accepted: int  # proposals that become labels
    assisted: int  # labels whose pose now comes from an estimator, or was set in sight of one

    @property
    def counted(self) -> str:
        return count_of(self.changed, self.operation.noun)

    @property
    def question(self) -> str:
        return self.operation.question.replace("{}", self.counted) if self.changed > 1 else ""

    @property
    def left_out(self) -> str:
        reasons = Counter(self.skipped).most_common()
        parts = [f"{self.unchanged:,} needed no change."] if self.unchanged else []
        parts += [f"Skipped {count:,}: {why[0].lower()}{why[1:]}" for why, count in reasons[:_MOST_REASONS]]
        if others := sum(count for _, count in reasons[_MOST_REASONS:]):
            parts.append(f"Skipped {others:,} for other reasons.")
        return " ".join(parts)

    def summary(self) -> str:
        if not self.changed:
            return f"Nothing changed. {self.left_out or f'There is no {self.operation.noun} there.'}"
        parts = [f"{self.operation.outcome.replace('{}', self.counted, 1)}."]
        if self.accepted and self.operation.noun == "face":
            parts.append(f"That accepted {count_of(self.accepted, 'proposal')}.")
        if self.assisted:
            parts.append(f"The pose of {count_of(self.assisted, 'label')} now counts as assisted.")
        return " ".join([*parts, self.left_out]).strip()


@without_garbage_collection()
def plan_edit(
    project: Project,
    operation: Operation,
    images: Iterable[Image] | None = None,
    *,
    layer: Layer | None = None,
    where: str | Filter | None = None,
    faces: Mapping[int, Sequence[Face]] | None = None,
    run: Layer | None = None,
    proposal_run: Layer | None = None,
    progress: Progress = UNWATCHED,
) -> Plan:
    """On these images (by default all) that pass the filter, or on their labels or proposals that do.

    `faces` picks labels and proposals, by image id. Poses come from `run`, and proposals from `proposal_run`.
    """
    layer, needs, noun = layer or project.layer(), operation.needs, operation.noun
    if noun == "proposal" and not proposal_run:
        raise EyelineError("There are no proposals without a run that proposes.")
    wanted = where if isinstance(where, Filter) else Filter.parse(project, where)
    images = (wanted if noun == "image" else replace(wanted, on_faces=())).images(project, layer, images)
    images = list({image.id: image for image in images}.values())
    if faces is not None and noun != "image":
        needs |= Needs.PROPOSALS
    proposal_run = proposal_run if Needs.PROPOSALS in needs else None
    searched = project.done_ids(proposal_run, (i.id for i in images)) if proposal_run else set()
    values = project.all_image_attributes() if Needs.VALUES in needs else {}
    scenes = read_scenes(
        project,
        images,
        layer,
        run if Needs.ESTIMATES in needs else None,
        proposal_run,
        with_labels=Needs.LABELS in needs or bool(proposal_run),
        progress=progress,
    )
    unsearched = 0

    def subjects() -> Iterator[Subject]:
        nonlocal unsearched
        for image, scene in zip(images, scenes, strict=True):
            is_searched = image.id in searched or not proposal_run or scene.marks.done
            if faces is None:
                unsearched += noun == "proposal" and not is_searched
                chosen = list(filter(wanted.passes, scene.proposals if noun == "proposal" else scene.labels))
            else:
                # A proposal is taken as it was shown, since a live run may have moved it a little.
                labels = {label.id: label for label in scene.labels}
                chosen = [labels.get(face.id, face) for face in faces.get(image.id, ())]
            yield Subject(scene, chosen, values.get(image.id, {}), is_searched)

    plan = plan_on(operation, subjects())
    if unsearched:
        plan.skipped["Images that have not been searched for faces yet."] = unsearched
    return plan


def plan_on(operation: Operation, subjects: Iterable[Subject]) -> Plan:
    changes: list[Change] = []
    changed = unchanged = accepted = assisted = 0
    skipped = Counter[str]()
    for subject in subjects:
        scene, first_marks = subject.scene, subject.scene.marks
        for face in [None] if operation.noun == "image" else subject.faces:
            try:
                if face and not scene.is_editable(face):
                    raise EyelineError("It has been decided or deleted meanwhile.")
                made = operation.rule(scene, face) if face else operation.rule(subject)
            except EyelineError as error:
                skipped[str(error)] += 1
                continue
            changed, unchanged = changed + bool(made), unchanged + (not made)
            for change in made:
                if face and isinstance(change, MarksChange):  # the image's next face builds on these
                    scene = replace(scene, marks=change.after)
                    continue
                if isinstance(change, FaceChange) and change.after and not change.before:
                    accepted += scene.is_proposal(change.after)
                elif isinstance(change, FaceChange) and change.after and change.before:
                    assisted += _is_pose_assisted(change.after) and not _is_pose_assisted(change.before)
                changes.append(change)
        if scene.marks != first_marks and scene.layer and scene.image:
            changes.append(MarksChange(scene.layer.id, scene.image.id, first_marks, scene.marks))
    title = f"{operation.title} ({count_of(changed, operation.noun)})" if changed > 1 else operation.title
    return Plan(operation, Edit(title, changes), changed, unchanged, dict(skipped), accepted, assisted)


def _is_pose_assisted(face: Face) -> bool:
    return face.pose_source is not None and not face.pose_source.is_independent

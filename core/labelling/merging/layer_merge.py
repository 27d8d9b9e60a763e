"""Merging two label layers: agreements at once, and each disagreement as someone decides it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from eyeline.core.attributes import Kind
from eyeline.core.errors import EyelineError, Outdated
from eyeline.core.face import Face
from eyeline.core.garbage import without_garbage_collection
from eyeline.core.labelling.merge_faces import SAME_FACE_WITHIN
from eyeline.core.labelling.merging.combining import agreed, completed, mean_face
from eyeline.core.labelling.merging.differences import (
    LONE_FACE,
    Comparer,
    Difference,
    MergeSettings,
    is_swapped,
)
from eyeline.core.labelling.merging.image_merge import Case, ImageMerge, Labels
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.scheme import EYES, Scheme
from eyeline.core.store.edits import Change, Edit, LayerChange
from eyeline.core.store.filters import Filter
from eyeline.core.store.project import Project
from eyeline.core.store.records import MERGED_FROM, Image, Layer, Marks
from eyeline.core.wording import HOW_TO_CONFIRM, count_of

MERGED = "merged"
_IMAGES_AT_ONCE = 2000  # bounds the memory that faces with many points take


class Choice(StrEnum):
    MINE = "mine"
    THEIRS = "theirs"
    MEAN = "mean"
    BOTH = "both"  # they are two different faces


class Disagreement(NamedTuple):
    image: Image
    case: Case
    differences: list[Difference]  # the worst first

    @property
    def severity(self) -> float:
        return self.differences[0].severity

    @property
    def text(self) -> str:
        return "; ".join(each.text for each in self.differences)

    @property
    def choices(self) -> list[Choice]:
        mine, theirs = self.case.mine, self.case.theirs
        choices = [Choice.MINE, Choice.THEIRS]
        if mine and theirs and not is_swapped(mine, theirs):
            if any(each.has_mean for each in self.differences):
                choices.append(Choice.MEAN)
            if math.dist(mine.centre, theirs.centre) > SAME_FACE_WITHIN * min(mine.size, theirs.size):
                choices.append(Choice.BOTH)
        return choices

    def can_be_left_to(self, choice: Choice | str) -> bool:
        """Whether the choice settles it unseen. The mean does only if every difference has one."""
        if choice == Choice.MEAN:
            return all(each.has_mean for each in self.differences)
        return choice in self.choices


@dataclass(frozen=True)
class MergePlan:
    """`edit` merges all that needs no decision. Apply it before deciding any of the disagreements."""

    edit: Edit
    disagreements: list[Disagreement]  # the worst first
    agreeing: int
    identical: int  # of those
    unopposed: int
    notes: list[str]

    def summary(self) -> str:
        identical = f" ({self.identical:,} identical)" if self.identical else ""
        return (
            f"{count_of(self.agreeing, 'face')} on which both agree{identical}, "
            f"{self.unopposed:,} that only one person has worked on, "
            f"and {count_of(len(self.disagreements), 'disagreement')}."
        )


class LayerMerge:
    """Merges two layers, given by name, into a third, or into the first. It keeps nothing but its settings.

    What has been merged is recorded in the merged layer, so a later LayerMerge goes on from there.
    """

    def __init__(
        self,
        project: Project,
        mine: str,
        theirs: str,
        into: str = MERGED,
        settings: MergeSettings | None = None,
    ) -> None:
        self.project, self.mine, self.theirs = project, project.layer(mine), project.layer(theirs)
        sources = [self.mine.id, self.theirs.id]
        self.into = project.find_layer(into) or Layer(name=into, parameters={MERGED_FROM: sources})
        self._check(is_from_these=set(self.into.parameters.get(MERGED_FROM, ())) == set(sources))
        if self.into.scheme == EYES:
            self.into = replace(self.into, scheme=_fuller(self.mine.scheme, self.theirs.scheme))
        self._comparer = Comparer(self.into.scheme, settings or MergeSettings(), self._flags_of_both())

    def _check(self, is_from_these: bool) -> None:
        mine, theirs, into = self.mine, self.theirs, self.into
        if run := next((layer for layer in (mine, theirs, into) if layer.is_run), None):
            raise EyelineError(f'"{run.name}" holds estimates, and only layers of labels are merged.')
        if mine == theirs:
            raise EyelineError("Choose two different layers.")
        if not into.name.strip():
            raise EyelineError("The merged layer needs a name.")
        if into == theirs:
            raise EyelineError(f'To merge into "{into.name}", make it the first of the two layers.')
        if (
            into != mine
            and not is_from_these
            and (self.project.face_counts(into) or self.project.done_ids(into))
        ):
            raise EyelineError(
                f'"{into.name}" holds other labels. To add "{theirs.name}" to them, make "{into.name}" '
                "the first of the two layers. Or else merge into a new layer."
            )

    def _flags_of_both(self) -> set[str]:
        flags = {each.name for each in self.project.attributes() if each.kind is Kind.FLAG}
        for layer in (self.mine, self.theirs) if flags else ():
            images = self.project.all_face_attributes(layer).values()
            flags &= {name for faces in images for values in faces for name in values}
        return flags

    @without_garbage_collection()
    def plan(
        self, images: Iterable[Image] | None = None, where: str | None = None, progress: Progress = UNWATCHED
    ) -> MergePlan:
        """For these images, by default all. A filter is judged on the first layer, and takes whole images."""
        project = self.project
        state, stored = project.state_of(self.into.name), project.find_layer(self.into.name)
        images, notes = Filter.parse(project, where).narrow(project, self.mine, project.catch_up(images))
        images = self._mergeable(images, notes)
        changes: list[Change] = []
        disagreements, counts = [], Counter[str]()
        for done, merge in enumerate(self._read(images), 1):
            outcomes = []
            for case in merge.cases:
                if differences := self._differences(case):
                    disagreements.append(Disagreement(merge.image, case, differences))
                    continue
                outcomes.append((case, self._undisputed(case)))
                if case.mine and case.theirs:
                    counts["agreeing"] += 1
                    counts["identical"] += replace(case.mine, id=case.theirs.id) == case.theirs
                else:
                    counts["unopposed"] += bool(case.mine)
                    counts["deleted"] += bool(case.standing and not case.mine)
            changes += merge.changes(outcomes)
            progress.report(done, len(images))
        if stored != self.into and (changes or disagreements):
            changes.insert(0, LayerChange(stored, self.into))
        if deleted := counts["deleted"]:
            notes.append(f"Taken out: {count_of(deleted, 'face')} that only one person had, and has deleted.")
        if EYES != self.mine.scheme != self.theirs.scheme != EYES:
            notes.append(
                "The layers have different schemes, so only the points that they share are compared. "
                f'The others are kept on the faces, and the result shows those of "{self.into.scheme.name}".'
            )
        disagreements.sort(key=lambda each: -each.severity)
        edit = Edit("merge layers", changes, state)
        return MergePlan(
            edit, disagreements, counts["agreeing"], counts["identical"], counts["unopposed"], notes
        )

    def disagreements_on(self, images: Iterable[Image]) -> list[Disagreement] | None:
        """After an edit of a few images, those that are open there. None if a new plan has more to merge."""
        cases = [(merge.image, case) for merge in self._read(images) for case in merge.cases]
        found = [Disagreement(image, case, self._differences(case)) for image, case in cases]
        return found if all(each.differences for each in found) else None

    @without_garbage_collection()
    def decide(self, disagreements: Sequence[Disagreement], choice: Choice | str) -> Edit:
        """One undo step. Raises Outdated if one of them has been decided or changed since it was listed."""
        choice, by_image = Choice(choice), defaultdict(list)
        if not self.project.find_layer(self.into.name):
            raise EyelineError(f'There is no layer "{self.into.name}". Apply the edit of the plan first.')
        for each in disagreements:
            if choice not in each.choices:
                raise EyelineError(f'"{choice}" is no choice on {each.image}, where {each.text}.')
            by_image[each.image].append(each.case)
        changes: list[Change] = []
        for merge in self._read(by_image):
            wanted = by_image[merge.image]
            cases = [case for case in merge.cases if case in wanted]
            if len(cases) < len(wanted):
                raise Outdated(f"The labels on {merge.image} have been changed in the meantime.")
            changes += merge.changes([(case, self.outcome(case, choice)) for case in cases])
        return Edit(f"merge as {choice}", changes)

    def outcome(self, case: Case, choice: Choice) -> list[Face]:
        """The faces that the merged layer gets."""
        mine, theirs, flags = case.mine, case.theirs, self._comparer.flags
        if not (mine and theirs):
            return [face] if (face := mine if choice is Choice.MINE else theirs) else []
        if choice is Choice.BOTH:
            return [mine, theirs]
        if choice is Choice.MEAN:
            return [mean_face(mine, theirs, self.into.scheme, flags)]
        return [completed(mine, theirs, flags) if choice is Choice.MINE else completed(theirs, mine, flags)]

    def _undisputed(self, case: Case) -> list[Face]:
        if case.mine and case.theirs:
            return [agreed(case.mine, case.theirs, self.into.scheme, self._comparer.flags)]
        return [case.mine] if case.mine else []

    def _differences(self, case: Case) -> list[Difference]:
        if case.is_unopposed:
            return []
        if not (case.mine and case.theirs):
            return [Difference(f"only {case.names[not case.mine]} has this face", LONE_FACE)]
        found = self._comparer.differences(case.mine, case.theirs, case.names)
        if case.standing not in (None, case.mine, case.theirs):
            text = f"both have changed since they were merged, so a choice replaces {self.into.name}'s face"
            found.append(Difference(text, 0.0, has_mean=True))
        return found

    def _mergeable(self, images: list[Image], notes: list[str]) -> list[Image]:
        project, layers = self.project, (self.mine, self.theirs, self.into)
        ids = {id_ for layer in layers for id_ in (*project.face_counts(layer), *project.all_marks(layer))}
        unconfirmed = {id_ for layer in layers for id_ in project.unconfirmed_ids(layer)}
        labelled = [image for image in images if image.id in ids]
        present = [image for image in labelled if not image.missing]
        confirmed = [image for image in present if image.id not in unconfirmed]
        if count := len(labelled) - len(present):
            notes.append(f"Left out: {count_of(count, 'missing image')}.")
        if count := len(present) - len(confirmed):
            notes.append(f"Left out: {count_of(count, 'image')} with unconfirmed labels. {HOW_TO_CONFIRM}")
        return confirmed

    def _read(self, images: Iterable[Image]) -> Iterator[ImageMerge]:
        project, layers, rest = self.project, (self.mine, self.theirs, self.into), iter(images)
        while some := list(islice(rest, _IMAGES_AT_ONCE)):
            ids = [image.id for image in some]
            held = [(layer, project.all_faces(layer, ids), project.all_marks(layer, ids)) for layer in layers]
            for image in some:
                sides = (
                    Labels(x, faces.get(image.id, ()), marks.get(image.id, Marks()))
                    for x, faces, marks in held
                )
                yield ImageMerge(image, *sides)


def _fuller(mine: Scheme, theirs: Scheme) -> Scheme:
    """Theirs if it has all that mine has, and more."""
    return (
        theirs if mine == EYES or (len(theirs) > len(mine) and theirs.extended_by(mine) == theirs) else mine
    )

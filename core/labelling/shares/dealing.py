"""Dealing images out to people in even shares, with an overlap that everyone labels."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from eyeline.core.attributes import Attribute, Kind
from eyeline.core.errors import EyelineError
from eyeline.core.estimators.parameters import parameter
from eyeline.core.garbage import without_garbage_collection
from eyeline.core.labelling.attribute_edits import define_attribute
from eyeline.core.labelling.shares.shares import Share, flag_of, holders_by_image, people_dealt_to, tally
from eyeline.core.labelling.splits.groups import Group
from eyeline.core.store.edits import Change, Edit, ImageChange
from eyeline.core.store.filters import Filter
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image
from eyeline.core.wording import count_of, listed

_SLACK = 0.1  # how far a share, or the overlap, may be from its size so that a clip stays whole


@dataclass(frozen=True)
class DealSettings:
    overlap: float = parameter(10.0, "The percentage of the images that everyone labels.", 0, 100, main=True)
    seed: int = parameter(0, "Another seed gives other shares.", 0, 2**32)
    redo: bool = parameter(False, "Also deal the images that someone has already.")

    def __post_init__(self) -> None:
        if not 0 <= self.overlap <= 100:
            raise EyelineError("The overlap is a percentage, from 0 to 100.")


@dataclass(frozen=True)
class DealPlan:
    """Nothing is stored until `edit` is applied."""

    edit: Edit
    shares: list[Share]  # as they will be, in the whole project
    notes: list[str]


@without_garbage_collection()
def plan_deal(
    project: Project,
    people: Sequence[str],
    settings: DealSettings | None = None,
    images: Iterable[Image] | None = None,
    where: str | None = None,
) -> DealPlan:
    """For these images, by default all. One that is dealt already stays with whoever has it."""
    settings, earlier = settings or DealSettings(), people_dealt_to(project)
    people = _checked(people, earlier)
    definitions = [
        change
        for person in people
        if person not in earlier
        for change in define_attribute(project, Attribute(flag_of(person), "image", Kind.FLAG)).changes
    ]
    asked, notes = Filter.parse(project, where).narrow(project, project.layer(), project.catch_up(images))
    if not (chosen := [image for image in asked if not image.missing]):
        raise EyelineError("There are no images to deal.")
    before = holders_by_image(project)
    kept = {image.id: before[image.id] for image in chosen if image.id in before and not settings.redo}
    dealer = _Dealer(people, _clips(project, chosen), kept, settings.seed)
    after = before | dealer.deal(settings.overlap / 100)

    if missing := len(asked) - len(chosen):
        notes.append(f"Left out: {count_of(missing, 'missing image')}.")
    if kept:
        notes.append(f"Whoever had an image keeps it, which holds for {count_of(len(kept), 'image')}.")
    if joining := [p for p in people if any(p in after[id_] and p not in had for id_, had in kept.items())]:
        notes.append(f"The earlier overlap also goes to {listed(joining)}.")
    if dealer.cut:
        notes.append(
            f"To keep the shares even, {count_of(len(dealer.cut), 'clip')} had to be cut into stretches."
        )
    if done := len(project.done_ids(project.layer()) & ({image.id for image in chosen} - kept.keys())):
        notes.append(f"The deal includes {count_of(done, 'done image')}. The filter done=0 leaves those out.")
    everyone = list(dict.fromkeys([*earlier, *people]))
    edit = Edit("deal images", [*definitions, *_changes(project, everyone, before, after)])
    return DealPlan(edit, tally(everyone, project.images(sampled=False), after), notes)


def _checked(people: Sequence[str], earlier: list[str]) -> list[str]:
    """In a fixed order, and spelt as in earlier deals."""
    spellings = {person.casefold(): person for person in earlier}
    names = [] if isinstance(people, str) else [name.strip() for name in people if name.strip()]
    if not names:
        raise EyelineError("Name the people to deal to, as a list of names.")
    if twice := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise EyelineError(f'"{twice[0]}" is named twice.')
    return sorted((spellings.get(name.casefold(), name) for name in names), key=str.casefold)


def _clips(project: Project, images: list[Image]) -> list[Group]:
    """A lone still is a clip of one."""
    clips = defaultdict(list)
    for image in images:
        clips[project.sampling.clip_name(image) or image.path].append(image)
    return [Group(name, frames) for name, frames in clips.items()]


class _Dealer:
    def __init__(
        self, people: list[str], clips: list[Group], kept: Mapping[int, list[str]], seed: int
    ) -> None:
        self._people, self._total = people, sum(len(clip.images) for clip in clips)
        self._holders = dict(kept)
        self.cut: set[str] = set()  # the names of clips
        self._begun_by: dict[str, str] = {}  # who has a clip's earlier frames
        self._free: list[Group] = []
        for clip in sorted(clips, key=lambda clip: clip.draw(seed)):
            for image in clip.images:
                if len(holders := kept.get(image.id, [])) == 1 and holders[0] in people:
                    self._begun_by[clip.name] = holders[0]
            if rest := [image for image in clip.images if image.id not in kept]:
                self._free.append(Group(clip.name, rest))

    def deal(self, overlap: float) -> dict[int, list[str]]:
        shared = [image_id for image_id, holders in self._holders.items() if len(holders) > 1]
        for image_id in shared:
            self._holders[image_id] = sorted({*self._holders[image_id], *self._people})
        if len(self._people) > 1:
            self._deal_overlap(math.ceil(round(overlap * self._total, 6)) - len(shared))
        self._deal_rest()
        return self._holders

    def _deal_overlap(self, wanted: int) -> None:
        lacking, slack, rest = wanted, _SLACK * wanted, []
        for clip in self._free:
            if lacking > 0 and len(clip.images) <= lacking + slack and clip.name not in self._begun_by:
                self._give(clip.images, self._people)
                lacking -= len(clip.images)
            else:
                rest.append(clip)
        self._free = []
        for clip in rest:
            if wanted > 0 and lacking > slack:
                self._give(clip.images[:lacking], self._people)
                self.cut.add(clip.name)
                clip, lacking = Group(clip.name, clip.images[lacking:]), lacking - len(clip.images)
            if clip.images:
                self._free.append(clip)

    def _deal_rest(self) -> None:
        """Long clips go first, so that short ones and stills can even the shares out."""
        counts = dict.fromkeys(self._people, 0)
        for holders in self._holders.values():
            if len(holders) == 1 and holders[0] in counts:
                counts[holders[0]] += 1
        even = _even_share(list(counts.values()), sum(len(clip.images) for clip in self._free))
        for name, frames in sorted(self._free, key=lambda c: (c.name not in self._begun_by, -len(c.images))):
            person = self._begun_by.get(name)
            while frames:
                person = person or min(counts, key=counts.__getitem__)
                room = max(even - counts[person], 0)
                count = len(frames) if len(frames) <= room + _SLACK * even else room
                self._give(frames[:count], [person])
                counts[person] += count
                frames, person = frames[count:], None
                if frames:
                    self.cut.add(name)

    def _give(self, images: list[Image], people: list[str]) -> None:
        self._holders |= dict.fromkeys((image.id for image in images), people)


def _even_share(counts: list[int], more: int) -> int:
    """What those with the fewest images reach when so many more are dealt. Nobody gives any up."""
    fewest = sorted(counts)
    return min(math.ceil((more + sum(fewest[:n])) / n) for n in range(1, len(fewest) + 1))


def _changes(
    project: Project, people: list[str], before: Mapping[int, list[str]], after: Mapping[int, list[str]]
) -> list[Change]:
    values, flags = project.all_image_attributes(), set(map(flag_of, people))
    changes: list[Change] = []
    for image_id, holders in after.items():
        if set(holders) != set(before.get(image_id, ())):
            old = values.get(image_id, {})
            others = {name: value for name, value in old.items() if name not in flags}
            changes.append(ImageChange(image_id, old, others | dict.fromkeys(map(flag_of, holders), True)))
    return changes

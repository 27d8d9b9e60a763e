"""Giving each image a part, as the attribute `split`. A group is never parted."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from eyeline.core.attributes import SPLIT, Attribute, Kind, with_value
from eyeline.core.errors import EyelineError
from eyeline.core.estimators.parameters import parameter
from eyeline.core.labelling.splits.duplicates import Duplicates, find_duplicates
from eyeline.core.labelling.splits.groups import PARTS, Group, groups_of, stored_split
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.edits import AttributeChange, Change, Edit, ImageChange
from eyeline.core.store.filters import Filter
from eyeline.core.store.people import PATTERN_HELP, PEOPLE_SOURCES, SOURCE_HELP, WhoIsWho
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image
from eyeline.core.wording import count_of

_MOST_MISS = 0.05  # between a share and what was asked, before the cause is given


@dataclass(frozen=True)
class SplitSettings:
    shares: tuple[float, ...] = parameter(
        (80, 10, 10), "Of train, val and test, in any unit.", 0, 10**9, main=True
    )
    seed: int = parameter(0, "Another seed gives another split.", 0, 2**32)
    people: str = parameter("column", SOURCE_HELP, choices=PEOPLE_SOURCES, main=True)
    pattern: str = parameter("", PATTERN_HELP)
    redo: bool = parameter(False, "Also split the images that have a split already.")

    def __post_init__(self) -> None:
        if len(self.shares) not in (2, 3) or min(self.shares) < 0 or not sum(self.shares) > 0:
            raise EyelineError("Give the shares of train, val and test, as in 80,10,10.")


@dataclass(frozen=True)
class SplitPlan:
    """Nothing is stored until `edit` is applied."""

    edit: Edit
    counts: dict[str, int]  # of the images asked about, by part
    duplicates: Duplicates
    parted: list[str]  # a line for each group that the images which kept their split divide
    notes: list[str]

    def summary(self) -> str:
        total = sum(self.counts.values())
        return ", ".join(f"{part} {count:,} ({count / total:.1%})" for part, count in self.counts.items())


def plan_split(
    project: Project,
    settings: SplitSettings | None = None,
    images: Iterable[Image] | None = None,
    where: str | None = None,
    progress: Progress = UNWATCHED,
) -> SplitPlan:
    """For these images, by default all. One that has no split joins its group's, wherever that lies."""
    settings = settings or SplitSettings()
    definition, who = _definition(project), WhoIsWho(settings.people, settings.pattern)
    chosen, notes = Filter.parse(project, where).narrow(project, project.layer(), project.catch_up(images))
    if not chosen:
        raise EyelineError("There are no images to split.")
    who.check(chosen)
    if not (who.rule or settings.redo) and (who := WhoIsWho.of_split(project)).rule:
        notes.append(f"People are told by {who.rule}, as when the split was made.")
    everything, ids = project.images(sampled=False), {image.id for image in chosen}
    kept = stored_split(project, (image for image in everything if not (settings.redo and image.id in ids)))
    duplicates = find_duplicates(project, (i for i in everything if i.id in ids or i.id in kept), progress)
    groups = groups_of(project, everything, duplicates.sets, who)
    groups = [group for group in groups if any(image.id in ids for image in group.images)]
    shares = dict(zip(PARTS, (share / sum(settings.shares) for share in (*settings.shares, 0)), strict=False))
    split = _deal(groups, ids, kept, shares, settings.seed)
    counts = dict.fromkeys(PARTS, 0) | Counter(split.values())
    parted = [_parted_line(group, kept) for group in groups if len(group.parts_in(kept)) > 1]
    notes += _notes(groups, counts, shares, len(ids & kept.keys()))
    if duplicates.unreadable:
        unread = count_of(len(duplicates.unreadable), "file")
        notes.append(f"{unread} could not be searched for copies, such as {duplicates.unreadable[0]}.")
    if parted:
        notes.append(
            f"The split that was there parts {count_of(len(parted), 'group')}, which flatters figures. "
            "Redo the split to mend that."
        )
    return SplitPlan(_edit(project, definition, who, kept | split), counts, duplicates, parted, notes)


def _deal(
    groups: list[Group], ids: set[int], kept: Mapping[int, str], shares: dict[str, float], seed: int
) -> dict[int, str]:
    """Large groups go first, so that small ones can make up the shares."""
    split: dict[int, str] = {}
    free = []
    for group in groups:
        members = [image.id for image in group.images if image.id in ids]
        if earlier := next(iter(group.parts_in(kept)), None):
            split |= {image_id: kept.get(image_id, earlier) for image_id in members}
        else:
            free.append((members, group))
    free.sort(key=lambda each: (-len(each[0]), each[1].draw(-1 - seed)))
    counts = Counter(split.values())
    for number, (members, group) in enumerate(free):
        room = {part: share * len(ids) - counts[part] for part, share in shares.items() if share}
        empty = {part: left for part, left in room.items() if not counts[part]}
        part = _drawn(empty if len(free) - number <= len(empty) else room, len(members), group.draw(seed))
        counts[part] += len(members)
        split |= dict.fromkeys(members, part)
    return split


def _drawn(room: dict[str, float], size: int, draw: float) -> str:
    """A part that has room for the group, in proportion to that room, or else the one with the most."""
    fitting = {part: left for part, left in room.items() if left > size - 0.5}
    draw *= sum(fitting.values())
    for part, left in fitting.items():
        if (draw := draw - left) < 0:
            return part
    return max(room, key=room.__getitem__)


def _definition(project: Project) -> Attribute | None:
    found = next((each for each in project.attributes() if each.name.casefold() == SPLIT), None)
    if found and (found.name, found.holder) != (SPLIT, "image"):
        raise EyelineError(
            f'The split goes into an image attribute "{SPLIT}", and the project has the {found.holder} '
            f'attribute "{found.name}". Rename that first.'
        )
    return found


def _edit(project: Project, definition: Attribute | None, who: WhoIsWho, split: Mapping[int, str]) -> Edit:
    """Other spellings, such as "validation", become ours."""
    wanted = (definition or Attribute(SPLIT, "image"))._replace(
        kind=Kind.CHOICE, choices=PARTS, people=who.rule
    )
    changes: list[Change] = [] if wanted == definition else [AttributeChange(definition, wanted)]
    values = project.all_image_attributes()
    for image_id, part in split.items():
        if (before := values.get(image_id, {})).get(SPLIT) != part:
            changes.append(ImageChange(image_id, before, with_value(before, SPLIT, part)))
    return Edit("split", changes)


def _parted_line(group: Group, kept: Mapping[int, str]) -> str:
    examples = {kept[image.id]: image for image in reversed(group.images) if image.id in kept}
    parts = (f"{count:,} in {part}, such as {examples[part]}" for part, count in group.parts_in(kept).items())
    return f"{group.name}: {'; '.join(parts)}"


def _notes(groups: list[Group], counts: dict[str, int], shares: dict[str, float], kept: int) -> list[str]:
    total, largest = sum(counts.values()), max(groups, key=lambda group: len(group.images))
    notes = [
        f"{count_of(total, 'image')} in {count_of(len(groups), 'group')} of people, clips and copies. "
        f"The largest has {len(largest.images):,} ({largest.name})."
    ]
    if nameless := sum(g.name.startswith("file ") and g.images[0].frame is None for g in groups):
        notes.append(
            f"Nobody is named in {count_of(nameless, 'group')}, so one person may be in two parts. "
            "Name people in the person column, by folder or by a file-name pattern."
        )
    if kept:
        notes.append(f"The split is kept on {count_of(kept, 'image')} that had one.")
    if any(abs(counts[part] / total - shares[part]) > _MOST_MISS for part in PARTS):
        cause = "kept splits and whole groups" if kept else "whole groups"
        notes.append(f"The shares differ from those asked, since {cause} come first.")
    return notes

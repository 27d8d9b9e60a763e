"""Groups: images that share a person, a clip or a picture, directly or through one another."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from eyeline.core.attributes import SPLIT, value_text
from eyeline.core.errors import EyelineError
from eyeline.core.store.people import WhoIsWho, names_by_image, person_named
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer

TRAIN, VAL, TEST = PARTS = "train", "val", "test"
_SPELLINGS = {"training": TRAIN, "valid": VAL, "validation": VAL, "dev": VAL, "testing": TEST}


class Group(NamedTuple):
    name: str  # a person if it has one, so that more photos of them leave its draw as it is
    images: list[Image]

    def draw(self, seed: int = 0) -> float:
        """From 0 to 1, and the same on every machine."""
        digest = hashlib.sha256(f"{seed} {self.name}".encode(errors="backslashreplace")).digest()
        return int.from_bytes(digest[:6]) / 2**48

    def parts_in(self, split: Mapping[int, str]) -> dict[str, int]:
        """How many of its images each part has, the part with most first."""
        counts = Counter(split.get(image.id) for image in self.images)
        return {part: counts[part] for part in sorted(PARTS, key=lambda part: -counts[part]) if counts[part]}


def groups_of(
    project: Project,
    images: Iterable[Image],
    copies: Iterable[list[str]] = (),
    who: WhoIsWho | None = None,
    layer: Layer | None = None,
) -> list[Group]:
    """The people that label layers and `layer` name always count, besides any that `who` finds.

    By default `who` is the rule that the project's split was made with.
    """
    from scipy.cluster.hierarchy import DisjointSet  # slow to load, and every export imports this module

    names = names_by_image(project, [each for each in project.layers() if not each.is_run or each == layer])
    joined: DisjointSet[str] = DisjointSet()
    images, who = list(images), who or WhoIsWho.of_split(project)

    def join(first: str, *others: str | None) -> None:
        for key in (first, *filter(None, others)):
            joined.add(key)
            joined.merge(first, key)

    for image in images:
        clip = project.sampling.clip_name(image)
        people = [person_named(name, image) for name in names.get(image.id, ())]
        join(f"file {image.path}", clip and f"file {clip}", who.person(image), *people)
    for paths in copies:
        join(*(f"file {path}" for path in paths))
    members: dict[object, list[Image]] = {}
    for image in images:
        members.setdefault(joined[f"file {image.path}"], []).append(image)
    return [Group(min(joined.subset(f"file {x[0].path}"), key=_files_last), x) for x in members.values()]


def stored_split(project: Project, images: Iterable[Image]) -> dict[int, str]:
    """The part of each of these images that has one, by id."""
    values, split = project.all_image_attributes(), {}
    for image in images:
        if text := value_text(values.get(image.id, {}).get(SPLIT)).strip():
            split[image.id] = _SPELLINGS.get(text.casefold(), text.casefold())
            if split[image.id] not in PARTS:
                raise EyelineError(
                    f'The split of {image} is "{text}", which is none of {", ".join(PARTS)}. '
                    "Change it, or split every image anew with `eyeline split --redo`."
                )
    return split


def _files_last(key: str) -> tuple[bool, str]:
    return key.startswith("file "), key

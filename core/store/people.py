"""Who is in an image, so that a split or a fold can keep people apart."""

import re
from collections import defaultdict
from collections.abc import Iterable

from eyeline.core.attributes import SPLIT
from eyeline.core.errors import EyelineError
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer
from eyeline.core.store.sampling import Sampling
from eyeline.core.store.schema import AMONG

PEOPLE_SOURCES = ("column", "folder", "pattern")
SOURCE_HELP = "Who is who: the faces' person column, each folder, or a pattern in the file name."
PATTERN_HELP = r"A regular expression that finds the person, such as person(\d\d)."

_TRACK = re.compile(r"track \d+")


class WhoIsWho:
    """By the faces' person column, their folder, or what a regular expression finds in the file name."""

    def __init__(self, source: str = "column", pattern: str = "") -> None:
        self._is_by_folder = source == "folder"
        self._expression = _compiled(pattern) if pattern or source == "pattern" else None
        self.rule = f"pattern {pattern}" if pattern else "folder" * self._is_by_folder

    @staticmethod
    def of_split(project: Project) -> "WhoIsWho":
        """As when the project's split was made."""
        rule = next((each.people for each in project.attributes() if each.name == SPLIT), "")
        source, _, pattern = rule.partition(" ")
        return WhoIsWho(source, pattern)

    def person(self, image: Image, column: str = "") -> str:
        """A key that is the same wherever the person appears, or "" if nobody is named."""
        folder, _, name = image.path.rpartition("/")
        if self._expression:
            match = self._expression.search(name)
            found = match and match[min(self._expression.groups, 1)]
            return f"person {found.casefold()}" if found else ""
        return f"folder {folder}" if self._is_by_folder else person_named(column, image)

    def check(self, images: Iterable[Image]) -> None:
        """A pattern that finds nobody is a mistake."""
        images = list(images)
        if self._expression and images and not any(map(self.person, images)):
            example = images[0].path.rpartition("/")[2]
            raise EyelineError(
                f'The pattern "{self._expression.pattern}" matches no file name, such as {example}.'
            )


def person_named(column: str, image: Image) -> str:
    """As `WhoIsWho.person`. A track's name means nothing outside its clip, so it stands for the clip."""
    name = column.strip().casefold()
    if _TRACK.fullmatch(name):
        return f"file {Sampling(numbered=True).clip_name(image) or image.path}"
    return f"person {name}" if name else ""


def names_by_image(project: Project, layers: Iterable[Layer]) -> dict[int, list[str]]:
    """The person column of these layers' faces, by image id."""
    query = f"SELECT DISTINCT image, person FROM face WHERE layer {AMONG} AND person != ''"
    names = defaultdict(list)
    for image_id, name in project.database.read(query, [layer.id for layer in layers]):
        names[image_id].append(name)
    return dict(names)


def _compiled(pattern: str) -> re.Pattern[str]:
    if not pattern:
        raise EyelineError(r"Give a pattern that finds the person in a file name, such as person(\d\d).")
    try:
        return re.compile(pattern)
    except re.error as error:
        raise EyelineError(f'The pattern "{pattern}" is not a regular expression: {error}.') from error

"""Who has which images. A person's share is an image flag named `dealt_to_NAME`, so any filter can ask."""

from collections import defaultdict
from typing import NamedTuple

from eyeline.core.attributes import Kind
from eyeline.core.errors import EyelineError
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image

_PREFIX = "dealt_to_"


class Share(NamedTuple):
    person: str
    images: list[Image]
    overlap: int  # how many of them someone else has too

    @property
    def filter(self) -> str:
        return f"{flag_of(self.person)}=1"


def flag_of(person: str) -> str:
    return _PREFIX + person


def people_dealt_to(project: Project) -> list[str]:
    flags = (each for each in project.attributes() if (each.holder, each.kind) == ("image", Kind.FLAG))
    return [each.name.removeprefix(_PREFIX) for each in flags if each.name.startswith(_PREFIX)]


def holders_by_image(project: Project) -> dict[int, list[str]]:
    """By image id, for the images that are dealt."""
    flags = {flag_of(person): person for person in people_dealt_to(project)}
    holders = defaultdict(list)
    for image_id, values in project.all_image_attributes().items() if flags else ():
        for flag in flags:
            if values.get(flag):
                holders[image_id].append(flags[flag])
    return dict(holders)


def shares_of(project: Project) -> list[Share]:
    return tally(people_dealt_to(project), project.images(sampled=False), holders_by_image(project))


def share_of(project: Project, person: str) -> Share:
    shares = {share.person.casefold(): share for share in shares_of(project) if share.images}
    if person.casefold() not in shares:
        people = ", ".join(share.person for share in shares.values()) or "nobody yet"
        raise EyelineError(f'No image is dealt to "{person}". Images are dealt to: {people}.')
    return shares[person.casefold()]


def tally(people: list[str], images: list[Image], holders: dict[int, list[str]]) -> list[Share]:
    own = {person: [image for image in images if person in holders.get(image.id, ())] for person in people}
    return [Share(person, some, sum(len(holders[i.id]) > 1 for i in some)) for person, some in own.items()]

"""Letting the pictures decide whether a file means the project's images, where the file leaves that open."""

from collections import Counter
from enum import Enum, auto

from eyeline.core.face import Face
from eyeline.core.formats.checking.sample import Looker, Seen, misfit
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import Doubt, ImportedImage
from eyeline.core.formats.placement import Placement
from eyeline.core.progress import Progress
from eyeline.core.wording import count_of

_MOST_IMAGES, _LEAST_IMAGES, _FOR_EACH_AGAINST = 24, 3, 2
_SHARE_OF_TIME = 0.5  # of what the check itself has
_CLEARLY_WORSE = 0.5  # a difference of misfits
_SAID = {
    Doubt.SIZE: "it declares another size for {}",
    Doubt.LISTED_TWICE: "it has several entries for {}",
    Doubt.SUFFIX: "it names {} with another suffix",
}


class _Vote(Enum):
    FOR = auto()
    AGAINST = auto()  # which a face that eyenet missed gives too
    DISPROOF = auto()


def without_doubtful(
    context: ImportContext, entries: list[ImportedImage], progress: Progress
) -> list[ImportedImage]:
    """Each kind of doubt is settled for the whole file, from a sample. What is refused is reported."""
    for doubt, problems in context.doubts.items():
        if not (doubted := [entry for entry in entries if entry in problems]):
            continue
        said, file = _SAID[doubt].format(count_of(len(doubted), "image")), doubted[0].file
        context.file = file
        if not context.options.check:
            context.at().warn(said)
        elif _is_confirmed(context, doubt, [entry for entry in doubted if entry.faces], progress):
            context.at().warn(f"{said}. A sample's labels are on the faces, so they are taken as they are")
        else:
            context.problems[:0] = [problem for entry in doubted for problem in problems[entry]]
            entries = [entry for entry in entries if entry not in problems]
    return entries


def _is_confirmed(
    context: ImportContext, doubt: Doubt, entries: list[ImportedImage], progress: Progress
) -> bool:
    if doubt is Doubt.LISTED_TWICE:
        if any(len(entry.faces) > len(context.doubts[doubt][entry]) for entry in entries):
            return False  # only a file with an entry for each face repeats a picture on purpose
        entries = [entry for entry in entries if len(entry.faces) > 1]
    if doubt is Doubt.SIZE and any(_is_outside(entry, *context.size_of(entry.image)) for entry in entries):
        return False  # some were labelled on larger copies, which a sample may miss
    options, votes = context.options, Counter[_Vote]()
    given = Placement("", options.swap_eyes, options.coordinates, options.scale, options.labelled_size)
    for seen in Looker(context.project, progress, _SHARE_OF_TIME).look_at(entries, _MOST_IMAGES):
        if seen.found:
            votes[_vote(doubt, seen, given)] += 1
    least = max(1, min(_LEAST_IMAGES, len(entries)), _FOR_EACH_AGAINST * votes[_Vote.AGAINST])
    return votes[_Vote.FOR] >= least and not votes[_Vote.DISPROOF]


def _is_outside(entry: ImportedImage, width: int, height: int) -> bool:
    return any(face.x > width or face.y > height for face in entry.faces)


def _vote(doubt: Doubt, seen: Seen, given: Placement) -> _Vote:
    ours = _misfits(given.on_picture(seen.labels, seen.size, seen.tag), seen)
    # Two entries that are on two of its faces cannot be for two pictures.
    is_for = sum(each < 1 for each in ours) >= (2 if doubt is Doubt.LISTED_TWICE else 1)
    if doubt is Doubt.SIZE:
        resized = Placement("", given.swap_eyes, labelled_size=seen.declared_size)
        theirs = min(_misfits(resized.on_picture(seen.labels, seen.size, seen.tag), seen))
        if theirs < min(1, *ours):
            return _Vote.DISPROOF
        is_for = is_for and theirs > min(ours) + _CLEARLY_WORSE
    return _Vote.FOR if is_for else _Vote.AGAINST


def _misfits(labels: list[Face], seen: Seen) -> list[float]:
    """Of the best label on each found face."""
    return [min(misfit(label, found) for label in labels) for found in seen.found]

"""Several paths in a file that lead to one image of the project."""

from collections import defaultdict
from collections.abc import Iterable

from eyeline.core.formats.annotation_files import Problem
from eyeline.core.formats.image_names import EXACT, ImageNames, folder_of
from eyeline.core.formats.imported_image import ImportedImage


def best_fits(entries: Iterable[ImportedImage], problems: list[Problem]) -> list[ImportedImage]:
    """One for each image, unless two fit it equally well. The others are reported."""
    claims = defaultdict(list)
    for entry in entries:
        claims[entry.image.id].append(entry)
    kept = []
    for rivals in claims.values():
        if len(rivals) == 1:
            kept += rivals
            continue
        best, *others = sorted(rivals, key=lambda entry: -entry.fit)
        if others and others[0].fit == best.fit:
            others.append(best)
        else:
            kept.append(best)
        are_several_sources = sum(_is_absolute(other.name) for other in others) > 1
        for other in others:
            if other is not best and not are_several_sources and _is_respelling(other, best):
                best.faces += other.faces
                best.placeless += other.placeless
                best.attributes = other.attributes | best.attributes
                continue
            rival = next(entry for entry in rivals if entry is not other)
            reason = f'"{other.name}" and "{rival.name}" both lead to {best.image.path}'
            problems.append(Problem(other.file, other.place, reason))
    return kept


def of_other_folders(
    entries: Iterable[ImportedImage], names: ImageNames, problems: list[Problem]
) -> set[ImportedImage]:
    """Report and return the entries that the other paths show to be of another folder's pictures."""
    refused, written = set(), defaultdict(list)
    for entry in entries:
        if entry.name != entry.file.with_suffix("").as_posix():  # a label file's own path
            written[entry.file.parent].append(entry)
    for some in written.values():
        others = names.of_other_folders((entry.name, entry.image.path) for entry in some)
        for entry in some if others else ():
            if entry.fit != EXACT and (rival := others.get(folder_of(entry.name))):
                reason = f'"{entry.name}" is not taken for {entry.image.path}, since "{rival}" is named too'
                problems.append(Problem(entry.file, entry.place, reason))
                refused.add(entry)
    return refused


def _is_respelling(entry: ImportedImage, exact: ImportedImage) -> bool:
    """Whether one file wrote the same path in two ways, as a sheet filled in by several people does."""
    theirs, ours = (e.name.replace("\\", "/").strip().casefold() for e in (entry, exact))
    return exact.fit > entry.fit and (
        theirs == ours or (_is_absolute(theirs) and theirs.endswith(f"/{ours}"))
    )


def _is_absolute(name: str) -> bool:
    return name.startswith(("/", "\\")) or ":/" in name or ":\\" in name

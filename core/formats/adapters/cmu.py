"""CMU face lists: a name and six points a row. What they call the left eye is the subject's right."""

from pathlib import Path

from eyeline.core.formats.base import Format
from eyeline.core.formats.import_context import Reading, imported_face
from eyeline.core.formats.number_lists import listed_counts, listed_rows


def _recognises(_: Path, head: str) -> bool:
    return 12 in listed_counts(head)


def _read(reading: Reading) -> None:
    folders, suffixes = set(), set()
    for line, entry, values in listed_rows(reading, (12,)):
        with reading.at(line, entry):
            entry.faces.append(imported_face((values[0], values[1]), (values[2], values[3])))
            folders.add(entry.image.path.rpartition("/")[0])
            suffixes.add(entry.image.path.rpartition(".")[2])
    if reading.problems:
        return  # an image without a row may be one whose row was lost
    # The sets include images with no face, which the list leaves out.
    unlisted = reading.unmentioned()
    unlisted = [i for i in unlisted if i.path.rpartition("/")[0] in folders and i.path.endswith((*suffixes,))]
    reading.at()
    for image in unlisted:
        reading.entry(f"{reading.project.root.as_posix()}/{image.path}")
    if unlisted:
        reading.warn(f"images beside the listed ones are taken to have no face: {len(unlisted)}")


FORMAT = Format(
    name="cmu",
    title="CMU face list",
    suffixes=(".txt",),
    marks_every_face=True,
    recognises=_recognises,
    read=_read,
)

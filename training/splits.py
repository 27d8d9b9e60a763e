"""The people whom no shipped model is trained on, so that every model is tested on the same faces."""

HELD_OUT_POINTING = frozenset({"pointing-03", "pointing-08", "pointing-13"})
LONDON_HELD_OUT_EVERY = 6


def is_held_out(person: str) -> bool:
    """Whether `person`, as named in the `person` column of the label files, is kept for testing.

    These are FairFace's own validation folder, three of the 15 people of Pointing'04, and the
    London people whose number is a multiple of six.
    """
    if person.startswith("london-"):
        return int(person.removeprefix("london-")) % LONDON_HELD_OUT_EVERY == 0
    return person.startswith("val/") or person in HELD_OUT_POINTING

"""How much of a sample must show a fault, and how far off a label must lie to count."""

from eyeline.core.formats.checking.sample import Seen

LEAST_FACES = 3  # that must show the same fault
FEWEST_CHECKED = 2  # faces, which are enough if there are no more and no number is fitted to them
MOST = 0.6
FAR, OFF_EYES = 0.15, 0.1  # of a face's size
CONVENTION = 0.04  # of a face's size: how far ideas of an eye's centre differ
LEAST_STEADY = 5  # faces that must show a small error


def comparable_faces(sample: list[Seen]) -> int:
    """How many of the labels could be on a found face."""
    return sum(min(len(seen.labels), len(seen.found)) for seen in sample)


def fewest_to_judge(sample: list[Seen]) -> int:
    return FEWEST_CHECKED if sum(len(seen.labels) for seen in sample) == FEWEST_CHECKED else LEAST_FACES

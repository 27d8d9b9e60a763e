"""Phrases that messages share."""

import itertools
from collections.abc import Container, Iterable

ALL_TRAINED = (
    "Every labelled picture trained the model, so none can test it. "
    "Score it on other pictures, or use `eyeline split` and train with `--where split=train`."
)
HOW_TO_CONFIRM = "Check them, then use `eyeline confirm`, or Image > Confirm in the window."


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(parts: Iterable[str]) -> str:
    """As in "a, b and c". There must be at least one."""
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def count_lines(counts: dict[str, int]) -> list[str]:
    return [f"{what[0].upper()}{what[1:]}: {count:,}" for what, count in counts.items()]


def unconfirmed_text(faces: int, images: int) -> str:
    """Completes "Left out: ..."."""
    return (
        f"{count_of(faces, 'unconfirmed face')} on {count_of(images, 'image')} that changed "
        "(see `eyeline confirm`)"
    )


def unknown_training_text(name: str) -> str:
    return f"The pictures that trained {name} are unknown, so any that are here count in its figures."


def profiles_text(faces: int) -> str:
    return f"the roll and pitch of {count_of(faces, 'face')} beyond 60° of yaw"


def free_name(name: str, taken: Container[str]) -> str:
    """The name itself, or else with the first number from 2 that makes it free."""
    names = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
    return next(each for each in names if each not in taken)

"""Phrases that messages share."""

HOW_TO_CONFIRM = "Check them, then use `eyeline confirm`, or Image > Confirm in the window."


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def count_lines(counts: dict[str, int]) -> list[str]:
    return [f"{what[0].upper()}{what[1:]}: {count:,}" for what, count in counts.items()]


def unconfirmed_text(faces: int, images: int) -> str:
    """Completes "Left out: ..."."""
    return (
        f"{count_of(faces, 'unconfirmed face')} on {count_of(images, 'image')} that changed "
        "(see `eyeline confirm`)"
    )

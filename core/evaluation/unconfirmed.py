"""What is said of labels and imported predictions that were made on other pixels."""

from eyeline.core.wording import count_of

HOW_TO_CONFIRM = "Check them, then use `eyeline confirm`, or Image > Confirm in the window."


def unconfirmed_text(faces: int, images: int) -> str:
    """Completes "Left out: ..."."""
    return (
        f"{count_of(faces, 'unconfirmed face')} on {count_of(images, 'image')} that changed "
        "(see `eyeline confirm`)"
    )

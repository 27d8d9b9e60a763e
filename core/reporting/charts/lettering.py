"""How much room a drawn chart's text takes. Whatever shows the SVG sets the type, so widths are estimates."""

import unicodedata

FONTS = "Arial, Helvetica, 'Liberation Sans', sans-serif"  # the three have the same widths
TYPE_SIZE, LINE_HEIGHT = 12, 14

# As shares of the type's size.
_WIDTHS = {
    **dict.fromkeys(" !',./:;I[\\]fijlt|", 0.28),
    **dict.fromkeys("()-r°", 0.36),
    **dict.fromkeys("%@MWm", 0.92),
    "w": 0.72,
}


def text_width(text: str) -> float:
    return TYPE_SIZE * sum(_WIDTHS.get(letter) or _usual_width(letter) for letter in text)


def wrapped(text: str, width: float) -> list[str]:
    """Lines that fit the width. Only a word that is longer than a line is broken."""
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
            continue
        lines.append("")
        for letter in word:
            if text_width(lines[-1] + letter) > width:
                lines.append("")
            lines[-1] += letter
    return lines or [""]


def _usual_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return 0.72 if letter.isupper() else 0.56

"""The colours of marks on photos and of series in plots, in the window and in exported files alike.

Within each set they stay apart under the common kinds of colour blindness, which a test simulates.
"""

LABEL = "#3df58f"
ESTIMATE = "#ff8a1f"
PROPOSAL = "#4d9bff"
IGNORED = "#999999"
UNTOUCHED = "#fff02e"
SELECTED = "#ffffff"
FURTHER_LAYERS = ("#ffaaee", "#dd11cc", "#aa7744", "#ff0077", "#aaee66", "#bbccaa")

# Each can be seen both on white and on the dark theme's plots.
SERIES = ("#2571cd", "#d97c00", "#119f5b", "#bb61ab", "#8657fc", "#c03a2b")
GREY = "#8c8c8c"


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


def contrast(first: str, second: str) -> float:
    """WCAG's ratio, from 1 to 21. Text needs 4.5, and a line 3."""
    darker, lighter = sorted(map(_luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: str) -> float:
    shares = (level / 255 for level in rgb(colour))
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)

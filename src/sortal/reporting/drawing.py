"""Colours and geometry that the page and the static pictures share."""

import unicodedata

from sortal.reporting.charts import Bar
from sortal.text import printable

# Okabe and Ito's colours, then two of Tol's. A colour never stands without a number or a name.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a68c9", "#999933")
ABOVE, BELOW = "#1f7fc4", "#e08a1e"


MOST_CARDS = 40


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def heat_colour(heat: float) -> str:
    """Translucent, so that it suits any background and leaves the text on it legible."""
    return f"{ABOVE if heat > 0 else BELOW}{round(min(abs(heat), 1) * 185):02x}"


def tint(depth: int) -> float:
    """The opacity of a concept's box."""
    return round(max(0.52 - 0.09 * depth, 0.14), 2)


def skyline(bars: list[Bar], field: str) -> str:
    """The outline of a histogram, as a path in a box one unit a bin wide and 100 high."""
    top = max(max(bar.own, bar.wider) for bar in bars) or 1
    shares = [getattr(bar, field) for bar in bars]
    heights = [max(round(97 * share / top), 2 * (share > 0)) for share in shares]
    return "M0 100" + "".join(f"V{100 - height}h1" for height in heights) + "V100"


def _width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%":
        return 1.8
    return 1.25 if character.isupper() else 0.6 if character in " ijlt.,:;|!'" else 1.0


def shortened(text: str, room: float) -> str:
    """Cut to about the width of so many ordinary letters, since SVG does not wrap or clip."""
    text, used = printable(text[: max(int(2 * room), 0) + 2]), 0.0
    if sum(map(_width, text)) <= room:
        return text
    for place, character in enumerate(text):
        if (used := used + _width(character)) > room - 1.8:
            return text[:place].rstrip() + "…" if place > 2 else ""
    return text


def wrapped(text: str, room: float, most: int) -> list[str]:
    """Broken at spaces into at most so many lines."""
    lines: list[str] = []
    for word in text.split(" "):
        if lines and (len(lines) == most or sum(map(_width, f"{lines[-1]} {word}")) <= room):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [shortened(line, room) for line in lines]

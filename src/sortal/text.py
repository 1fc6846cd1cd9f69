"""Text from a file, made safe to show."""

import re

# C0 and C1 controls, line separators, the marks that reverse the direction of what follows,
# and lone surrogates, which no stream can encode.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Spell out the characters that a terminal would obey: an escape becomes `\x1b`."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def quoted(text: str, width: int = 60) -> str:
    """Quote a value for a message, cut short if it is long."""
    return f"'{printable(text if len(text) <= width else text[: width - 3] + '...')}'"

"""The words of one line of rules."""

import json
import math
import re
from datetime import datetime
from typing import NamedTuple

from sortal.errors import SortalError
from sortal.logic.words import KEYWORDS, WORD
from sortal.table import Value
from sortal.text import quoted

_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<end>\#.*|$)
      | (?P<text>"(?:[^"\\]|\\.)*"|'[^']*')
      | (?P<date>\d{{4}}-\d\d-\d\d(?:T[\d:.]+)?)
      | (?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]))
      | (?P<word>{WORD})
      | (?P<mark><=|>=|!=|<>|==|[<>=≤≥≠{{}}(),:])
    )""",
    re.VERBOSE,
)
_SPELLINGS = {"<=": "≤", ">=": "≥", "!=": "≠", "<>": "≠", "==": "="}


class Token(NamedTuple):
    kind: str  # a group of the pattern; a keyword is a "mark"
    text: str
    end: int


class Tokens:
    def __init__(self, line: str, number: int) -> None:
        self.line, self.number, self.at = line, number, 0

    def peek(self, ahead: int = 0) -> Token:
        at = self.at
        for _ in range(ahead + 1):
            if not (match := _TOKEN.match(self.line, at)):
                raise self.error("a name, a number or a sign; put other text in double quotes", at)
            at = match.end()
        assert match and match.lastgroup
        kind, text = match.lastgroup, match[match.lastgroup]
        if kind == "mark" or (kind == "word" and text.lower() in KEYWORDS):
            return Token("mark", _SPELLINGS.get(text, text.lower()), at)
        return Token(kind, text, at)

    def take(self, *marks: str) -> str | None:
        """Pass the next token if it is one of these signs or keywords."""
        token = self.peek()
        if token.kind != "mark" or token.text not in marks:
            return None
        self.at = token.end
        return token.text

    def expect(self, *marks: str) -> str:
        if not (mark := self.take(*marks)):
            raise self.error(" or ".join(map(repr, marks)))
        return mark

    def call(self, name: str) -> bool:
        """Pass the start of name(...), if that is next."""
        if self.peek()[:2] != ("word", name) or self.peek(1)[:2] != ("mark", "("):
            return False
        self.at = self.peek(1).end
        return True

    def value(self) -> Value | datetime:
        if truth := self.take("true", "false"):
            return truth == "true"
        kind, text, end = self.peek()
        if kind in ("mark", "end"):
            raise self.error("a name or a value; put one that is a keyword in double quotes")
        value: Value | datetime = text
        try:
            if kind == "text":
                value = json.loads(text) if text[0] == '"' else text[1:-1]
            elif kind == "date":
                value = datetime.fromisoformat(text)
            elif kind == "number":
                value = int(text) if text.lstrip("+-").isdigit() else float(text)
                math.floor(float(value))  # raises on infinity
        except (ValueError, OverflowError):
            raise self.error(f"a valid {kind}") from None
        self.at = end
        return value

    def finish(self) -> None:
        if self.peek().kind != "end":
            raise self.error("'and' or the end of the rule")

    def error(self, expected: str, at: int | None = None) -> SortalError:
        rest = self.line[self.at if at is None else at :].strip()
        return SortalError(f"expected {expected}, at {quoted(rest, 30) if rest else 'its end'}.")

"""A date's layout, such as ``%d.%m.%Y``, as the patterns that recognise it and find its fields."""

import re
import string
from typing import NamedTuple

from rocfront.schema.layouts import day_layout

DIGITS = string.digits
LETTERS = string.ascii_lowercase
SEPARATORS = "-/., "

_WIDTHS = {"Y": 4, "y": 2, "q": 1}


class Part(NamedTuple):
    """A field, or the text between two. It matches a date in lower case.

    Attributes
    ----------
    directive : str
        The letter of `strptime`, or an empty string between fields.
    characters : str
        Those that the part consists of.
    width : int or None
        Their number, if it is fixed.
    """

    directive: str
    characters: str
    width: int | None = None

    @property
    def regex(self) -> str:
        """The part's regular expression."""
        if self.width is None:
            return self._class + ("{1,2}" if self.directive in ("d", "m") else "+")
        return self._class + (f"{{{self.width}}}" if self.width > 1 else "")

    @property
    def glob(self) -> str:
        """A pattern for SQLite's GLOB that matches at least what `regex` does."""
        return self._class * (self.width or 1) + "*" * (self.width is None)

    @property
    def _class(self) -> str:
        return f"[{ {DIGITS: '0-9', LETTERS: 'a-z'}.get(self.characters, self.characters) }]"


DateLayout = tuple[Part, ...]


def parse_layout(layout: str) -> DateLayout | None:
    """Return the parts of a layout without its trailing time of day, or None if SQL has none."""
    day = day_layout(layout)
    # Numbers that touch can be told apart only by their widths.
    packed = re.search("%[Yymd]%[Yymd]", day)
    if re.search(r"%[HI](?!:%M)|[\\\[\]^]", day):
        return None
    parts = []
    for token in re.findall(f"%.|[{SEPARATORS}]+|.", day):
        if token[0] in SEPARATORS:
            parts.append(Part("", SEPARATORS))
        elif token[0] != "%":
            parts.append(Part("", token.lower(), 1))
        elif token[1] in "aAbBp":
            parts.append(Part(token[1].lower(), LETTERS))
        elif token[1] == "z":
            parts.append(Part("z", f"-+:{DIGITS}utcgmz"))
        else:
            parts.append(Part(token[1], DIGITS, _WIDTHS.get(token[1], 2 if packed else None)))
    return tuple(parts)

"""Errors, warnings and notes as data, which are worded only when their audience is known.

A `Message` is a template for `str.format` with its values. Python, the command line and the model
card each word it in their own way, so nothing has to parse or rewrite a finished sentence.
"""

import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from numbers import Number
from string import Formatter
from typing import Any, SupportsInt

OptionSpelling = Callable[[str], str]


def as_argument(option: str) -> str:
    """Spell an option as an argument in Python."""
    return f"`{option}`"


def as_flag(option: str) -> str:
    """Spell an option as a flag of the command line."""
    return "--" + option.replace("_", "-")


class Message:
    """A sentence and its values. The template is a literal: users' text goes in the values.

    Besides the usual formats, a field can have one of these:

    ==================  ======================================================================
    ``{drop:option}``   The name of an option, as the audience spells it. Without a value of
                        that name, the field's own name is the option.
    ``{x:name}``        A column's name, quoted. ``{x:names}`` is a list of them.
    ``{x:cell}``        Content of the user's rows, quoted. ``{x:cells}`` is a list.
    ``{x:words}``       Text that rocfront wrote, which holds nothing of the user's rows.
    ``{x:# row}``       A count with its noun, such as "1,200 rows".
    ==================  ======================================================================

    A value may be another message.
    """

    def __init__(self, template: str, /, **values: Any) -> None:
        self.template = template
        self.values = values

    def text(self, spell_option: OptionSpelling = as_argument) -> str:
        """Return the finished sentence."""
        parts = []
        for literal, field, form, _ in Formatter().parse(self.template):
            parts.append(literal)
            if field is None:
                continue
            if form == "option":
                parts.append(spell_option(self.values.get(field, field)))
            elif isinstance(self.values[field], Message):
                parts.append(self.values[field].text(spell_option))
            else:
                parts.append(_formatted(self.values[field], form or ""))
        return "".join(parts)

    @property
    def is_public(self) -> bool:
        """Whether it shows nothing of the user's rows. Text in a field of no known kind may."""
        for _, field, form, _ in Formatter().parse(self.template):
            if field is None or form in ("option", "name", "names", "words"):
                continue
            value = self.values[field]
            if isinstance(value, Message):
                if not value.is_public:
                    return False
            elif form in ("cell", "cells") or not isinstance(value, Number):
                return False
        return True

    def __str__(self) -> str:
        return self.text()


class Notice(Message):
    """A note or a warning that a result carries. Code branches on its `code`, never on its text."""

    def __init__(self, code: str, is_warning: bool, template: str, /, **values: Any) -> None:
        super().__init__(template, **values)
        self.code = code
        self.is_warning = is_warning


def note(code: str, template: str, /, **values: Any) -> Notice:
    """Return a notice of something that was assumed. Its column, if any, is the value `column`."""
    return Notice(code, False, template, **values)


def warning(code: str, template: str, /, **values: Any) -> Notice:
    """Return a notice of something that the user should check."""
    return Notice(code, True, template, **values)


def warn_caller(message: str | Message) -> None:
    """Warn at the line of the caller's own code, however deep in the package this is."""
    frame: Any = sys._getframe()  # noqa: SLF001
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("rocfront."):
        frame = frame.f_back
        level += 1
    issued = UserWarning(str(message))
    issued.rocfront_message = message  # type: ignore[attr-defined]
    warnings.warn(issued, stacklevel=level)


def warning_text(issued: Warning | str, spell_option: OptionSpelling) -> str:
    """Word any warning. One from `warn_caller` spells its options as the audience does."""
    message = getattr(issued, "rocfront_message", issued)
    return message.text(spell_option) if isinstance(message, Message) else str(message)


def worded(messages: Iterable[Message], spell_option: OptionSpelling) -> list[str]:
    """Return the distinct sentences of some messages."""
    return list(dict.fromkeys(message.text(spell_option) for message in messages))


def quote_value(value: object) -> str:
    """Quote a value, truncated to 60 characters."""
    text = str(value)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def quote_values(items: Sequence[object], limit: int = 5) -> str:
    """Quote the first `limit` items, and count the rest."""
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(quote_value, items[:limit])) + rest


def counted(count: SupportsInt, noun: str) -> str:
    """Return a count and its noun, such as "1 row" or "1,200 rows"."""
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def suggest(word: object, choices: Iterable[object]) -> str:
    """Return a sentence that names the choice nearest to `word`, or else lists the choices."""
    names = [str(choice) for choice in choices]
    folded = {name.casefold(): name for name in names}
    close = get_close_matches(str(word).casefold(), folded, n=1)
    if close:
        return f"Did you mean {folded[close[0]]!r}?"
    shown = ", ".join(repr(name) for name in names[:12])
    rest = f" and {len(names) - 12} more" if len(names) > 12 else ""
    return f"Choose from {shown}{rest}."


def _formatted(value: Any, form: str) -> str:
    if form in ("name", "cell"):
        return quote_value(value)
    if form in ("names", "cells"):
        return quote_values(list(value))
    if form.startswith("# "):
        return counted(value, form[2:])
    return format(value, "" if form == "words" else form)

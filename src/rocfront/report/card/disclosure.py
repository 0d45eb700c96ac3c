"""What the card withholds, because it would show a cell, a row or one person."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from rocfront.escaping import escape_line
from rocfront.io.roles import OTHER_SUBGROUPS
from rocfront.messages import counted, quote_value
from rocfront.report.card.wording import quoted
from rocfront.report.wording import abridged
from rocfront.schema.identifiers import is_named_like_identifier
from rocfront.schema.personal_data import personal_categories
from rocfront.validation.breakdown import Slice

MIN_ROWS, MIN_GROUPS = 20, 5
"""A period or a subgroup with fewer rows, or fewer groups, is neither named nor shown."""

# What `repr` writes. An apostrophe follows a letter, and an opening quote does not.
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


class Shown(NamedTuple):
    """The periods or subgroups that the card may show, and a sentence on the others, if any."""

    slices: list[Slice]
    withheld: str = ""


def large_enough(slices: Sequence[Slice], noun: str) -> Shown:
    """Keep the slices that have enough rows and groups.

    The card's totals give the sum of the others. If that is too small as well, it is added to the
    largest slice.
    """
    kept = [one for one in slices if _is_large(one)]
    hidden = [one for one in slices if not _is_large(one)]
    if not hidden:
        return Shown(kept)
    groups = "" if slices[0].groups is None else f" or {MIN_GROUPS} groups"
    text = f"Not shown: {counted(len(hidden), noun)} of fewer than {MIN_ROWS} rows{groups}."
    rest = reduce(_joined, hidden)
    if kept and not _is_large(rest):
        largest = max(range(len(kept)), key=lambda index: kept[index].rows)
        kept[largest] = _joined(kept[largest], rest)
        text += f" Those rows are counted with {quoted(kept[largest].name)}."
    return Shown(kept, text)


def _is_large(one: Slice) -> bool:
    return one.rows >= MIN_ROWS and (one.groups is None or one.groups >= MIN_GROUPS)


def _joined(first: Slice, second: Slice) -> Slice:
    """Add the counts of `second`. The AUC and the effective sizes stay those of `first`."""
    counts = {
        name: getattr(first.confusion, name) + getattr(second.confusion, name)
        for name in ("fp", "tp", "negatives", "positives", "amount_caught", "amount_total")
        if getattr(first.confusion, name) is not None
    }
    return first._replace(
        confusion=replace(first.confusion, **counts), rows=first.rows + second.rows
    )


def subgroups(column: str, slices: Sequence[Slice]) -> Shown:
    """Keep the large subgroups, and none at all of a column that identifies people or accounts."""
    largest = max(slices, key=lambda one: one.rows)
    # The values beyond the most frequent few are pooled, which for identifiers is most rows.
    is_scattered = largest.name == OTHER_SUBGROUPS and 2 * largest.rows > sum(
        s.rows for s in slices
    )
    names = [one.name for one in slices]
    is_personal = personal_categories(column, names, is_part=OTHER_SUBGROUPS in names).any()
    if is_scattered or is_personal or is_named_like_identifier(column):
        return Shown([], "Not shown: by its name or its values, it may hold identifiers.")
    return large_enough(slices, "subgroup")


def file_name(path: str) -> str:
    """Return a file's name without its folders, which may name the user or the machine."""
    return escape_line(Path(path).name)


def without_cells(
    messages: Iterable[str], names: Collection[object], paths: Collection[str]
) -> list[str]:
    """Return the messages that quote nothing but `names`, and a count of the others.

    A message that quotes a cell is dropped whole, since it may go on to say what the cell means.
    Each of `paths` is cut down to its file's name.
    """
    allowed = {text for name in names for text in (quote_value(name), repr(name))}
    shown, withheld, concerned = [], 0, dict[str, None]()
    for message in messages:
        for path in paths:
            message = message.replace(path, Path(path).name)
        if allowed.issuperset(_QUOTED.findall(message)):
            shown.append(escape_line(message))
            continue
        withheld += 1
        subjects = re.findall(rf"[Cc]olumn ({_QUOTED.pattern})", _only_allowed(message, allowed))
        concerned |= dict.fromkeys(subjects)
    if withheld:
        about = f" about {escape_line(abridged(list(concerned)))}" if concerned else ""
        shown.append(
            f"Left out for quoting the file's content: {counted(withheld, 'message')}{about}. "
            "The command prints them all."
        )
    return shown


def _only_allowed(message: str, allowed: set[str]) -> str:
    """Return `message` with only its `allowed` quotations."""
    return _QUOTED.sub(lambda match: match[0] if match[0] in allowed else "", message)

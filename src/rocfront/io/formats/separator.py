"""Detecting the delimiter of delimited text from its first lines."""

import csv
import re

from rocfront.io.formats.delimited_parsing import csv_reader
from rocfront.io.layout.cell_types import is_number
from rocfront.io.layout.hints import LayoutHints
from rocfront.io.layout.rows import modal_count
from rocfront.schema.cells import caseless_key

NO_SEPARATOR = "\x1f"
"""A control character that text does not contain, so that each line is one cell."""

_CANDIDATES = ("\t", ";", "|", ",", " ")


def parse_sample(head: list[str], separator: str) -> list[list[str]]:
    """Split the first lines into cells, and leave out those without any."""
    lines = [line.replace("\t", " ").strip() for line in head] if separator == " " else head
    try:
        return [row for row in csv_reader(lines, separator) if any(map(str.strip, row))]
    except csv.Error:
        return []


def detect_separator(head: list[str], hints: LayoutHints) -> str:
    """Return the delimiter that gives the first rows the most consistent width.

    What the training file says takes precedence. A tie goes to the character that is less likely
    inside a cell.
    """
    samples = {candidate: parse_sample(head, candidate) for candidate in _CANDIDATES}
    if hints.names and (expected := _expected_separator(head, samples, hints)):
        return expected
    consistency = {candidate: _width_consistency(rows) for candidate, rows in samples.items()}
    whitespace = consistency.pop(" ")
    if any(consistency[other] >= 0.5 and _has_tabs_as_padding(head, other) for other in ";|,"):
        del consistency["\t"]
    best = max(consistency, key=consistency.__getitem__)
    # A header that only commas divide rules out decimal commas between spaces.
    is_comma_table = consistency[","] == 1 and len(samples[","][0]) > 1
    is_comma_table = is_comma_table and all(len(row) == 1 for row in samples[" "][:1])
    if whitespace and best == "," and not is_comma_table:
        with_commas = [cell for row in samples[" "][-20:] for cell in row if "," in cell]
        numbers = [is_number(cell) and cell[-1] != "," for cell in with_commas]
        if (whitespace >= consistency[","] and all(numbers)) or (
            whitespace > consistency[","] and any(numbers)
        ):
            return " "
    if consistency[best] >= 0.5 and not (
        best == "\t" and consistency[best] < 0.8 and whitespace == 1
    ):
        return best
    return " " if whitespace > consistency[best] else best if consistency[best] else NO_SEPARATOR


def _has_tabs_as_padding(head: list[str], separator: str) -> bool:
    """Return whether every tab is at the edge of a cell, as banks add one to stop Excel."""
    cells = re.split(f"[{separator}\n]", "".join(line for line in head if "\t" in line))
    return not any("\t" in cell.strip(' \t"') for cell in cells)


def _expected_separator(
    head: list[str], samples: dict[str, list[list[str]]], hints: LayoutHints
) -> str | None:
    """Return the delimiter that reveals the training file's column names, or else its width."""
    if hints.separator is not None:
        samples = {hints.separator: parse_sample(head, hints.separator)} | samples
    names = set(map(caseless_key, hints.names))
    if head and caseless_key(head[0].strip('"\n ')) in names:
        return NO_SEPARATOR
    matches = {
        candidate: max((len(names & set(map(caseless_key, row))) for row in rows[:30]), default=0)
        for candidate, rows in samples.items()
    }
    best = max(matches, key=matches.__getitem__)
    if matches[best] > 1 or (matches[best] and best != " " and len(samples[best][0]) > 1):
        return best
    # The target and a group may be left out.
    widths = range(max(len(hints.names) - 2, 2), len(hints.names) + 1)
    fitting = [candidate for candidate, rows in samples.items() if rows and len(rows[0]) in widths]
    if hints.separator not in fitting:
        return None
    if hints.separator == "," and ";" in fitting and _width_consistency(samples[";"]) == 1:
        # The commas are decimal marks.
        return ";"
    return hints.separator


def _width_consistency(rows: list[list[str]]) -> float:
    """Return the share of rows that have the modal width, ignoring a preamble and a footer."""
    widths = [len(row) for row in rows]
    multi_cell = [size for size in widths if size > 1]
    if not multi_cell or len(multi_cell) < len(widths) / 2:
        return 0.0
    width = modal_count(multi_cell)
    if widths.count(width) >= len(widths) / 2:
        widths = widths[widths.index(width) :]
        while widths[-1] == 1 and widths.count(1) < len(widths) / 4:
            widths.pop()
    return widths.count(width) / len(widths)

"""The wording of errors about a cell that contradicts its column's description."""

import math
from dataclasses import replace

from rocfront.schema.cells import clean_text
from rocfront.schema.parsing.categories import as_number
from rocfront.schema.parsing.number_format import OTHER_MARK, NumberFormat


def explain_invalid(cell: object, kind: str, number: NumberFormat, layouts: tuple[str, ...]) -> str:
    """Return why a cell is invalid, and the remedy."""
    text = clean_text(str(cell))
    if kind == "category":
        return "which is no exact code or word. Store the column as text."
    if kind == "number":
        other = replace(number, decimal=OTHER_MARK[number.decimal], strict=False)
        if not math.isnan(other.parse_text(text)):
            return (
                f"but had the decimal mark {number.decimal!r} in training. Correct it, or set "
                "the option `decimal` if the whole table differs."
            )
        if number.exponent and "%" not in text and as_number(text) is not None:
            return "but held percentages in training. Write it with a percent sign."
        if "%" in text and not number.exponent:
            return "but had no percent signs in training. Write its numbers as they were there."
        like = f" like {number.display(5 * 10.0**number.exponent)!r}" * bool(number.symbol)
        return (
            f"but held numbers{like} in training. Correct it, or list it in the option `missing`."
        )
    like = f" as in training ({layouts[0]})" if layouts else ""
    order = " or check the option `dayfirst`," * (kind == "date")
    return f"which is not a {kind}{like}. Correct it,{order} or list it in the option `missing`."

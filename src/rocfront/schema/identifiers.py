"""Columns whose cells name people or things: identifiers, personal data and codes.

A model cannot generalise from identifiers or free text, so each `detect_` function returns the
reason for dropping such a column of a training file, or None to keep it. Personal and rare
categories may stay, but no saved model, card or report spells them out. Codes that are written in
digits, such as 02134 or 038.10, are read as categories.
"""

import re
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.schema.cells import fullmatch, occurs, storage_of, to_mask
from rocfront.schema.column import TrainingColumn

_MIN_ROWS = 20
_LONG_NUMBER = 10**7
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|identifier)$|^id[\W_])|[a-z]I[dD]$"
    r"|^(?i:index|idx|row|row.?(?:names?|num|number|no)|no\.?|nr\.?|#|s\.?no\.?|unnamed: \d+)$"
    r"|(?i:(?:code|account|case|serial|order|invoice|record|customer|patient).?(?:number|no\.?))$"
)
_NUMBERED_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:nr|no|nbr|num|number|key|ref|ssn|iban|phone|mobile)\.?$|nummer$|#$)"
    r"|[a-z](?:Nr|No|Nbr|Num|Number|Key|Ref)$"
)
# The people and things that a table may have several rows of, and that a model meets new ones of.
_SUBJECTS = (
    "patient|pat|subject|subj|participant|person|individual|respondent|customer|cust|client|user"
    "|member|employee|student|applicant|borrower|donor|child|speaker|driver|player|household"
    "|family|account|animal|specimen|sample|case|device|card|loan|policy|claim|session|visit"
    "|encounter|admission|stay|order|recording|lesion"
)
_SUBJECT_NAME = re.compile(
    rf"(?:.*_)?(?:{_SUBJECTS})_?(?:id|uuid|guid|identifier|no|nr|nbr|key|ref)_?"
    rf"|id_?(?:{_SUBJECTS})"
    r"|(?:patient|subject|participant|person|respondent|customer|user|employee|student|speaker)"
    r"(?:_?(?:code|name|num|number))?"
    r"|(?:account|card|member|client)_?number|id|pid|uid|uuid|mrn|ssn|usubjid|e_?mail|login"
)
_PERSONAL_NAME = re.compile(
    r"^(?:(?:full|first|last|given|family|middle|sur|fore|user|customer|client|patient|employee"
    r"|member|applicant|borrower|contact|person|student|passenger|owner|holder)[\W_]?)?name$",
    re.IGNORECASE,
)
_CONTACT_NAME = re.compile(
    r"(?:^|[\W_])(?:e-?mail(?:[\W_]?address)?|(?:tele)?phone|ssn|iban)$", re.IGNORECASE
)
_ADDRESS_OR_NUMBER = re.compile(r".@.|(?:\d\W{0,2}){7}")
_INDEX_REASON = "it is an index without a name, as pandas and R write"
_NAMED_REASON = "its name and its values are those of an identifier"

MIN_NAMED_ROWS = 10
"""The rows that a category needs, in a column of more than `_FEW_CATEGORIES`."""

_FEW_CATEGORIES = 20
_SAMPLED_CATEGORIES = 200

_PEOPLE = (
    "user|customer|client|patient|employee|member|applicant|borrower|contact|person|student"
    "|passenger|owner|holder|cardholder|payer|payee|sender|recipient|beneficiary|buyer|guest"
    "|doctor|physician|surgeon|nurse|agent|officer|manager|teacher|driver|author"
)
_NAME_PARTS = "full|first|last|given|family|middle|maiden|nick|sur|fore|user"
# These three match a column's name in lower case, with a space between its words.
_COLUMN_OF_NAMES = re.compile(rf"(({_PEOPLE}) )?({_NAME_PARTS}|{_PEOPLE}) ?name")
_COLUMN_OF_PEOPLE = re.compile(rf"\b({_PEOPLE}|by)$")
# With few categories, such a column says whether there is an address, or of which kind it is.
_PERSONAL_IF_MANY = re.compile(
    rf"\b(({_NAME_PARTS}) ?name|login|e ?mail|address|street|(tele)?phone( number)?|ssn|iban|ip)$"
    r"|^(name|[fl] ?name|(name )?(first|last|given|family)|vorname|nachname|prenom|nom|apellido)$"
)
_FULL_NAME = re.compile(r"^[^\W\d_][^\d_]*[ ,.][^\d_]*[^\W\d_]\.?$")
_E_MAIL = re.compile(r"[^\s@]@[\w-]+\.\w")
# A telephone or social security number, an IBAN, or a street with a house number.
_CONTACT = re.compile(
    r"^(\+\d|\(\d{2,4}\))[\d ()./-]{7,}$|^\d{3}[ .-]\d{2,3}[ .-]\d{4}$"
    r"|^[A-Z]{2}\d{2}( ?[A-Z\d]){11,30}$"
    r"|(?i:^\d+\w?,? .+ (street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|boulevard|blvd)\b)"
    r"|(?i:^\d+\w?,? rue |(straße|strasse|str\.|straat|weg|gatan) \d)"
)

_EXACT_INTEGERS = 2**53
_FEW_CODES = 30
_TRAILING_ZERO = r"^\d+\.\d+0$"


def is_named_like_identifier(name: str) -> bool:
    """Return whether a column's name alone suggests identifiers or personal data."""
    return bool(_ID_NAME.search(name) or _PERSONAL_NAME.search(name))


def is_named_like_subject(name: str) -> bool:
    """Return whether a name is that of the identifier of a patient, a customer or the like.

    The code of a shop, a product or a manager is not: new rows have the same ones.
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name)
    return bool(_SUBJECT_NAME.fullmatch(words.lower()))


def detect_by_name(column: TrainingColumn) -> str | None:
    """Detect a column that is named like an identifier and has mostly unique values."""
    cells = column.cells
    if not _ID_NAME.search(column.name):
        return None
    if not _are_mostly_unique(pc.count_distinct(cells).as_py(), len(cells)):
        return None
    has_fractions = occurs(cells[:200].cast("string"), r"^-?\d*[.,]\d*[1-9]$")
    return None if has_fractions else _NAMED_REASON


def detect_numeric(column: TrainingColumn, values: Floats) -> str | None:
    """Detect a column that holds row numbers, an index or numeric identifiers."""
    return _detect_first_column(column, values) or _detect_long_numbers(column, values)


def detect_text(column: TrainingColumn, counts: pd.Series) -> str | None:
    """Detect an index, free text, identifiers or personal names, from the rows of each spelling."""
    raw = column.raw
    name = column.name
    rows = int(counts.sum())
    texts = counts.index
    is_contact = _CONTACT_NAME.search(name) and any(
        map(_ADDRESS_OR_NUMBER.search, texts[:_MIN_ROWS])
    )
    is_personal = is_contact or _PERSONAL_NAME.search(name)
    if is_personal and (len(texts) >= _MIN_ROWS or _are_mostly_unique(len(texts), rows)):
        return "its name and its values are those of personal data"
    if column.declared_type == "category":
        return None
    if name in raw.unnamed_columns and name == raw.names[0] and len(texts) == len(column.cells):
        return _INDEX_REASON
    if _NUMBERED_NAME.search(name) and 2 * len(texts) > max(rows, _MIN_ROWS):
        return _NAMED_REASON
    if rows < _MIN_ROWS or not _are_mostly_unique(len(texts), rows):
        return None
    if np.mean([len(text.split()) for text in texts[:: 1 + len(texts) // 500]]) >= 4:
        return "it is free text"
    if 2 * (counts == 1).sum() > rows:
        return "it looks like an identifier or a name: most values occur only once"
    return None


def _are_mostly_unique(distinct: int, rows: int) -> bool:
    return 2 * distinct > max(rows, 4)


def _detect_first_column(column: TrainingColumn, values: Floats) -> str | None:
    raw = column.raw
    if column.name != raw.names[0] or column.declared_type or not (values == values.round()).all():
        return None
    unique_share = len(pd.unique(values)) / len(values)
    is_index = unique_share == 1 or (unique_share > 0.1 and values.min() == 0)
    if is_index and column.name in raw.unnamed_columns:
        return _INDEX_REASON
    if len(values) < _MIN_ROWS or unique_share < 0.9:
        return None
    if unique_share == 1 and np.ptp(values) == len(values) - 1:
        return "it numbers the rows"
    if not raw.has_header and values.min() >= 1000 and np.median(values) >= 100_000:
        # Identifiers tend to be sorted, numerically or lexicographically; amounts do not.
        text = values[:5000].astype(str)
        if max(np.mean(values[1:] >= values[:-1]), np.mean(text[1:] >= text[:-1])) > 0.7:
            return "it looks like an identifier: long whole numbers in order, nearly all different"
    return None


def _detect_long_numbers(column: TrainingColumn, values: Floats) -> str | None:
    """Detect long whole numbers that are mostly different.

    Names such as platelet_number suit counts too, so the numbers must also be serial, or long and
    of one width. Either sign alone gives a warning.
    """
    is_named = bool(_NUMBERED_NAME.search(column.name))
    least = 1000 if is_named else _LONG_NUMBER
    for part in (values[:100], values):
        if (part < least).any() or (part % 1 > 0).any():
            return None
    present = values[~np.isnan(values)]
    distinct = len(pd.unique(present))
    if not _are_mostly_unique(distinct, len(present)):
        return None
    has_one_width = len(f"{present.min():.0f}") == len(f"{present.max():.0f}")
    is_long = has_one_width and present.min() >= _LONG_NUMBER
    is_serial = distinct >= 0.9 * len(present) and np.ptp(present) < 2 * distinct
    if is_named and (is_long or is_serial):
        return _NAMED_REASON
    if is_named or (is_long and len(present) >= _MIN_ROWS):
        column.warn(
            "long_numbers",
            "Column {column:name} holds long whole numbers, most of them different. If they are "
            "identifiers, name it in {drop:option}.",
        )
    return None


def rare_categories(counts: Counts) -> Booleans:
    """Return which of a column's categories have too few rows, given the rows of each."""
    return (counts < MIN_NAMED_ROWS) & has_many(counts)


def has_many(categories: Sized) -> bool:
    """Return whether a column has so many categories that a rare one may point to a person."""
    return len(categories) > _FEW_CATEGORIES


def personal_categories(
    column: str, categories: Sequence[Any], *, is_part: bool = False
) -> Booleans:
    """Return which categories are people's names or contact details, however often they recur.

    With `is_part`, `categories` are the commonest of many.
    """
    is_many = is_part or has_many(categories)
    texts = [str(category).strip() for category in categories]
    sample = texts[:: 1 + len(texts) // _SAMPLED_CATEGORIES]
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column)).lower()
    is_personal = bool(_COLUMN_OF_NAMES.fullmatch(words)) or _mostly_match(_CONTACT, sample)
    if is_many and _COLUMN_OF_PEOPLE.search(words):
        is_personal |= _mostly_match(_FULL_NAME, sample)
    if is_many and _PERSONAL_IF_MANY.search(words):
        is_personal = True
    return np.array([is_personal or bool(_E_MAIL.search(text)) for text in texts], dtype=bool)


def _mostly_match(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    return 2 * sum(bool(pattern.search(text)) for text in texts) > len(texts)


def holds_codes(column: TrainingColumn, values: Floats) -> bool:
    """Return whether a column that parses as the numbers `values` is to be read as categories."""
    if column.kept or not (_has_long_integers(column, values) or _zeros_matter(column)):
        return False
    column.note(
        "codes",
        "Column {column:name} was read as codes, since numbers would lose some of its digits. "
        "{keep:option} reads it as numbers.",
    )
    return True


def _has_long_integers(column: TrainingColumn, values: Floats) -> bool:
    """Return whether the column has whole numbers that a float would round."""
    return bool(
        np.fmax.reduce(np.abs(values), initial=0) >= _EXACT_INTEGERS
        and storage_of(column.cells.type) in ("text", "integer")
        and column.stored is None
        and fullmatch(column.present, r"-?\d+").all()
    )


def _zeros_matter(column: TrainingColumn) -> bool:
    """Return whether digits have leading zeros, other than the padding of a month or an amount.

    Raise an error if recurring values differ only in trailing zeros, as codes and amounts both may.
    """
    if not column.is_text or not all(re.fullmatch(r"[\d.]+", cell) for cell in column.head[:20]):
        return False
    if occurs(column.cells, r"^0\d\d"):
        cells = column.present
        has_one_width = len(pc.unique(pc.utf8_length(cells))) == 1
        return not has_one_width or len(cells) <= _FEW_CODES or occurs(cells, r"^\d{4,}$")
    decimals = {len(cell.partition(".")[2]) for cell in column.head}
    if len(decimals) == 1 or not occurs(column.cells, _TRAILING_ZERO):
        return False
    shorter = pc.utf8_slice_codeunits(column.distinct, 0, -1)
    has_twin = to_mask(pc.is_in(shorter, column.distinct)) & fullmatch(
        column.distinct, _TRAILING_ZERO
    )
    if has_twin.any() and len(column.distinct) <= len(column.cells) / 5:
        column.refuse(
            has_twin,
            "and also that number without its last zero. Name the column in {categorical:option} "
            "if these are different codes, or else in {keep:option}.",
        )
    return False

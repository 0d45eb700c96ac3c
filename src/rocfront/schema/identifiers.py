"""Detecting identifier and free-text columns, from which a model cannot generalise.

Each function returns the reason for dropping the column, worded for the user, or None to keep it.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.schema.cells import Cells
from rocfront.schema.raw_table import RawTable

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
_CONTACT = re.compile(r".@.|(?:\d\W{0,2}){7}")
_INDEX_REASON = "it is an index without a name, as pandas and R write"
_NAMED_REASON = "its name and its values are those of an identifier"


def is_named_like_identifier(name: str) -> bool:
    """Return whether a column's name alone suggests identifiers or personal data."""
    return bool(_ID_NAME.search(name) or _PERSONAL_NAME.search(name))


def is_named_like_subject(name: str) -> bool:
    """Return whether a name is that of the identifier of a patient, a customer or the like.

    The code of a shop, a product or a manager is not: new rows have the same ones.
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name)
    return bool(_SUBJECT_NAME.fullmatch(words.lower()))


def detect_by_name(name: str, cells: Cells) -> str | None:
    """Detect a column that is named like an identifier and has mostly unique values."""
    if not _ID_NAME.search(name) or 2 * pc.count_distinct(cells).as_py() <= max(len(cells), 4):
        return None
    if pc.any(pc.match_substring_regex(cells[:200].cast("string"), r"^-?\d*[.,]\d*[1-9]$")).as_py():
        return None
    return _NAMED_REASON


def detect_numeric(raw: RawTable, name: str, values: Floats) -> str | None:
    """Detect a column that holds row numbers, an index or numeric identifiers."""
    return _detect_first_column(raw, name, values) or _detect_long_numbers(raw, name, values)


def _detect_first_column(raw: RawTable, name: str, values: Floats) -> str | None:
    """Detect a first column that holds row numbers, an index or numeric identifiers."""
    if name != raw.names[0] or name in raw.declared_types or not (values == np.round(values)).all():
        return None
    unique_share = len(pd.unique(values)) / len(values)
    if name in raw.unnamed_columns and (
        unique_share == 1 or (unique_share > 0.1 and values.min() == 0)
    ):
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
        if values.min() < _LONG_NUMBER or not _is_fixed_width(values):
            _warn_of_long_numbers(raw, name)
    return None


def _detect_long_numbers(raw: RawTable, name: str, values: Floats) -> str | None:
    """Detect long whole numbers that are mostly different.

    Names such as platelet_number suit counts too, so the numbers must also be serial, or long and
    of one width. Either sign alone gives a warning.
    """
    is_named = bool(_NUMBERED_NAME.search(name))
    least = 1000 if is_named else _LONG_NUMBER
    for part in (values[:100], values):
        if (part < least).any() or (part % 1 > 0).any():
            return None
    present = values[~np.isnan(values)]
    distinct = len(pd.unique(present))
    if 2 * distinct <= max(len(present), 4):
        return None
    is_long = present.min() >= _LONG_NUMBER and _is_fixed_width(present)
    is_serial = distinct >= 0.9 * len(present) and np.ptp(present) < 2 * distinct
    if is_named and (is_long or is_serial):
        return _NAMED_REASON
    if is_named or (is_long and len(present) >= _MIN_ROWS):
        _warn_of_long_numbers(raw, name)
    return None


def _is_fixed_width(values: Floats) -> bool:
    return len(f"{values.min():.0f}") == len(f"{values.max():.0f}")


def _warn_of_long_numbers(raw: RawTable, name: str) -> None:
    raw.warnings.append(
        f"Column {name!r} holds long whole numbers, most of them different. If they are "
        "identifiers, name it in the option `drop`."
    )


def detect_text(raw: RawTable, name: str, counts: pd.Series) -> str | None:
    """Detect an index, free text, identifiers or personal names, from the rows of each spelling."""
    rows, distinct = int(counts.sum()), len(counts)
    if _is_personal(name, counts.index) and (distinct >= _MIN_ROWS or 2 * distinct > max(rows, 4)):
        return "its name and its values are those of personal data"
    if raw.declared_types.get(name) == "category":
        return None
    if name in raw.unnamed_columns and name == raw.names[0] and distinct == len(raw.line_numbers):
        return _INDEX_REASON
    if _NUMBERED_NAME.search(name) and 2 * distinct > max(rows, _MIN_ROWS):
        return _NAMED_REASON
    if rows < _MIN_ROWS or 2 * distinct <= rows:
        return None
    if _is_prose(counts.index):
        return "it is free text"
    if 2 * (counts == 1).sum() > rows:
        return "it looks like an identifier or a name: most values occur only once"
    return None


def _is_personal(name: str, texts: Sequence[str] | pd.Index) -> bool:
    is_contact = _CONTACT_NAME.search(name) and any(map(_CONTACT.search, texts[:_MIN_ROWS]))
    return bool(is_contact or _PERSONAL_NAME.search(name))


def _is_prose(texts: Sequence[str] | pd.Index) -> bool:
    return bool(np.mean([len(text.split()) for text in texts[:: 1 + len(texts) // 500]]) >= 4)

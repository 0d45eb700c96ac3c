"""Which categories no saved model, card or report may spell out."""

import re
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Counts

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

"""The template environment of every page: the style sheet, the macros and their filters."""

import base64
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import jinja2

from rocfront.messages import counted
from rocfront.report.intervals import Estimate
from rocfront.report.wording import abridged, listed, number, p_value, with_interval

ASSETS = "templates"


def environment(*folders: Path) -> jinja2.Environment:
    """Return an environment that escapes every value, with the shared templates and `folders`."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, Path(__file__).parent / ASSETS]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "data_uri": _data_uri,
        "number": number,
        "signed": partial(number, signed=True),
        "with_interval": _with_interval,
        "listed": listed,
        "abridged": abridged,
        "counted": counted,
        "p_value": p_value,
    }
    return templates


def _data_uri(content: str | bytes, media_type: str) -> str:
    encoded = content.encode() if isinstance(content, str) else content
    return f"data:{media_type};base64,{base64.b64encode(encoded).decode()}"


def _with_interval(found: Sequence[float], digits: int = 1, signed: bool = False) -> str:
    """An `Estimate` is a list once it has been through JSON."""
    return with_interval(Estimate(*found), digits, signed)

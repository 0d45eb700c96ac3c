"""Versioned JSON: the container format of saved models and of the study's intermediate files."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rocfront.errors import RocfrontError
from rocfront.files import expanded, write_file
from rocfront.messages import Message

Document = dict[str, Any]

FORMAT_VERSION = 1
"""The version of pools, and of the study's files."""

MODEL_FORMAT_VERSION = 3
"""The version of estimators and operating points."""

_MODEL_KINDS = (
    "boolean-combiner",
    "boolean-rule-classifier",
    "roc-ensemble-classifier",
    "compact-ensemble",
    "scorecard",
    "operating-point",
)
_BLOCK_BYTES = 2**20
_MAX_BYTES = 2 * 2**30
_HEADER = re.compile(r'\s*\{.*"format":\s*"rocfront\.', re.DOTALL)
# What malformed content can raise while an object is rebuilt from it.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


def write_json(path: str | os.PathLike[str], value: Any) -> None:
    """Write strict JSON atomically. Python prints floats so that they read back exactly."""
    text = json.dumps(value, allow_nan=False, separators=(",", ":"))
    write_file(path, text + "\n")


def read_json(path: str | os.PathLike[str]) -> Any:
    """Read a JSON file that rocfront wrote for itself, without any check."""
    return json.loads(expanded(path).read_bytes())


def write_document(path: str | os.PathLike[str], kind: str, content: Document) -> None:
    """Write `content` under a header that gives its kind and the format version."""
    write_json(path, {"format": f"rocfront.{kind}", "format_version": _version(kind), **content})


def read_document(path: str | os.PathLike[str]) -> tuple[str, Document]:
    """Return the kind and the content of a file from `write_document`."""
    name = os.fspath(path)
    try:
        text = _read_if_json(path)
    except OSError as error:
        raise RocfrontError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise RocfrontError(
            f"{name} is not complete JSON: it was cut short, or rocfront did not write it. "
            "Copy or save it again."
        ) from error

    header = document if isinstance(document, dict) else {}
    family, _, kind = str(header.pop("format", "")).partition(".")
    version = header.pop("format_version", None)
    if family != "rocfront" or not isinstance(version, int) or version < 1:
        raise RocfrontError(f"{name} is JSON, but not rocfront's. Name a file that rocfront saved.")
    check_format_version(version, name, _version(kind))
    return kind, document


def is_document(path: str | os.PathLike[str]) -> bool:
    """Return whether a file begins like one from `write_document`. It may be damaged further on."""
    with expanded(path).open("rb") as stream:
        return bool(_HEADER.match(_decoded(stream.read(_BLOCK_BYTES))))


def check_format_version(version: int, name: str, newest: int = FORMAT_VERSION) -> None:
    """Raise if `name`, a file or a pickle, has a newer format than this release reads."""
    if version > newest:
        raise RocfrontError(
            f"{name} has format version {version}, and this rocfront reads up to "
            f"{newest}. Upgrade rocfront to open it."
        )


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    """Report a failure to rebuild an object from `name`, a file or a pickle, as damage to it."""
    try:
        yield
    except _MALFORMED as error:
        cause = f"It lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        if isinstance(error, RocfrontError):
            # A part of the object may have reported its own damage.
            cause = error.message.values.get("damage", cause)
        template = "{name} is damaged. {damage}. Copy or save it again."
        raise RocfrontError(Message(template, name=name, damage=cause)) from error


def _read_if_json(path: str | os.PathLike[str]) -> bytearray:
    """Return a file's content, or only its first block if that cannot begin a document."""
    with expanded(path).open("rb") as stream:
        content = bytearray(stream.read(_BLOCK_BYTES))
        if not _decoded(content).lstrip().startswith("{"):
            return content
        for block in iter(lambda: stream.read(_BLOCK_BYTES), b""):
            content += block
            if len(content) > _MAX_BYTES:
                raise RocfrontError(
                    f"{os.fspath(path)} is larger than {_MAX_BYTES // 2**20:,} MB, the limit for a "
                    "model. Name a file that rocfront saved."
                )
    return content


def _decoded(start: bytes | bytearray) -> str:
    return start.decode(json.detect_encoding(start), errors="replace")


def _version(kind: str) -> int:
    return MODEL_FORMAT_VERSION if kind in _MODEL_KINDS else FORMAT_VERSION

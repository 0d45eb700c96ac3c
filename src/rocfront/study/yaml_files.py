"""Reading a user's YAML file: a config, a conda environment or CITATION.cff."""

import os
from typing import Any

import yaml

from rocfront.errors import RocfrontError
from rocfront.files import expanded

_MAX_BYTES = 8 * 2**20
_MAX_DEPTH = 50
_MAX_VALUES = 1_000_000


def read_yaml(path: str | os.PathLike[str], loader: Any = yaml.SafeLoader) -> Any:
    """Return the content of a YAML file, or raise an error that names the file."""
    name = os.fspath(path)
    try:
        with expanded(path).open("rb") as stream:
            text = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise RocfrontError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
    if len(text) > _MAX_BYTES:
        raise RocfrontError(f"{name} is too large for a file of settings. Check the path.")

    try:
        _check_size(text, name)
        return yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise RocfrontError(
            f"{name} is not valid YAML{line}: {error.problem}. Check the indentation and quotes."
        ) from error
    except yaml.YAMLError as error:
        raise RocfrontError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error
    except RocfrontError:
        raise
    except ValueError as error:
        raise RocfrontError(f"{name} has an invalid value: {error}. Put it in quotes.") from error


def _check_size(text: bytes, name: str) -> None:
    """Refuse content that is too deep or too large once its aliases are expanded.

    Both PyYAML and the code that uses the content are recursive, and the parser's events are not.
    """
    values = 0
    anchored_sizes: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, values))
            # An alias of a collection inside that collection would expand without end.
            anchored_sizes[event.anchor] = _MAX_VALUES
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before = open_collections.pop()
            anchored_sizes[anchor] = values - values_before
        elif isinstance(event, yaml.AliasEvent):
            values += anchored_sizes.get(event.anchor, 0)
        values += 1
        if len(open_collections) > _MAX_DEPTH or values > _MAX_VALUES:
            raise RocfrontError(
                f"{name} is nested over {_MAX_DEPTH} levels deep, or its aliases expand to over "
                f"{_MAX_VALUES:,} values. Simplify it."
            )

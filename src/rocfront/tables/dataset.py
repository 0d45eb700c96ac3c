"""A table that was read, with an account of how."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.errors import counted

_LISTED = 30
_NAME_WIDTH = 40


@dataclass(frozen=True)
class Dataset:
    """Features, labels and groups.

    Attributes
    ----------
    description : dict
        What was read, as strict JSON: format, rows, target, positive, negative, positives,
        columns (name, type, missing), dropped (name, why), warnings and notes. A column's type is
        "number", "category", "date" or "time".
    recipe : dict
        What `read_rows` needs to treat a later file the same way, as strict JSON.
    """

    X: pd.DataFrame
    y: pd.Series
    groups: NDArray[np.int64] | None
    description: dict[str, Any]
    recipe: dict[str, Any]

    def summary(self) -> str:
        """Return the description as text for a terminal."""
        about = self.description
        columns, dropped = about["columns"], about["dropped"]
        kinds = Counter(column["type"] for column in columns)
        lines = [
            f"Read {counted(about['rows'], 'row')} and {counted(len(columns), 'feature')} "
            f"({', '.join(f'{count:,} {kind}' for kind, count in kinds.items())}) "
            f"from {about['format']}.",
            f"Target {about['target']!r}: {about['positive']!r} is positive in "
            f"{counted(about['positives'], 'row')} ({about['positives'] / about['rows']:.1%}), "
            f"against {about['negative']!r}.",
        ]
        listed = columns if len(columns) <= _LISTED else columns[:10]
        names = [_harmless(column["name"])[:_NAME_WIDTH] for column in listed]
        for name, column in zip(names, listed, strict=True):
            missing = f"{column['missing']:,} missing" if column["missing"] else ""
            lines.append(f"  {name:{max(map(len, names))}}  {column['type']:8}  {missing}".rstrip())
        if rest := columns[len(listed) :]:
            missing = counted(sum(column["missing"] for column in rest), "missing cell")
            lines.append(f"  and {len(rest):,} more, with {missing}")
        for prefix, sentences in (
            ("Dropped", [f"{column['name']!r}: {column['why']}." for column in dropped]),
            ("Note:", about["notes"]),
            ("Warning:", about["warnings"]),
        ):
            lines += [f"{prefix} {sentence}" for sentence in sentences[:12]]
            if len(sentences) > 12:
                lines.append(f"{prefix} {len(sentences) - 12:,} more.")
        return "\n".join(map(_harmless, lines))


def _harmless(text: str) -> str:
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)

"""Quoting a file's cells and column names in messages."""

from collections.abc import Sequence


def quote_value(text: object) -> str:
    """Quote a value, truncated to 60 characters."""
    return repr(text if len(text := str(text)) <= 60 else f"{text[:57]}...")


def quote_values(items: Sequence[object], limit: int = 5) -> str:
    """Quote the first `limit` items, and count the rest."""
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(quote_value, items[:limit])) + rest

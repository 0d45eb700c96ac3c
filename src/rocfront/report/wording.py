"""How numbers and lists are written."""

from collections.abc import Iterable

from rocfront.report.intervals import Estimate


def number(value: float, digits: int = 1, signed: bool = False) -> str:
    """Write a number with a real minus sign, and with no sign on a rounded zero."""
    rounded = round(value, digits) + 0.0
    return format(rounded, f"{'+' if signed and rounded else ''}.{digits}f").replace("-", "−")


def interval(found: Estimate, digits: int = 1, signed: bool = False) -> str:
    return f"{number(found.low, digits, signed)} to {number(found.high, digits, signed)}"


def with_interval(found: Estimate, digits: int = 1, signed: bool = False) -> str:
    return f"{number(found.mean, digits, signed)} ({interval(found, digits, signed)})"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def abridged(items: list[str], most: int = 6) -> str:
    """List the first `most` items and count the rest, unless that is only one."""
    hidden = len(items) - most
    return listed([*items[:most], f"{hidden} more"] if hidden > 1 else items)


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last

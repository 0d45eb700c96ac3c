"""The warning for SQL without a dialect, which tests the model's values and not the source's."""

from dataclasses import replace

from rocfront.rules.conditions import Condition
from rocfront.rules.export import Exportable
from rocfront.tables.parsing.number_format import NumberFormat
from rocfront.tables.schema.columns import Columns
from rocfront.tables.schema.encoding_warnings import warn_caller
from rocfront.tables.schema.source_column import TEMPORAL_UNITS, SourceColumn

_MAX_LISTED = 5


def warn_of_conversions(rule: Exportable, columns: Columns, option: str) -> None:
    """Warn if the rule tests a column that the model converts. `option` selects a dialect."""
    converted = {
        str(condition.column): how
        for condition in rule.conditions
        if (how := _conversion(condition, columns.source(condition.column)))
    }
    if converted:
        listed = [f"{name!r} ({how})" for name, how in converted.items()]
        if len(listed) > _MAX_LISTED:
            listed[_MAX_LISTED:] = [f"and {len(listed) - _MAX_LISTED} more"]
        warn_caller(
            "This SQL is for converted values, so on the original table it may flag other rows "
            f"than the model: {', '.join(listed)}. Give {option} for SQL that runs on that table."
        )


def _conversion(condition: Condition, source: SourceColumn) -> str | None:
    """Return what the SQL expects of a column that the source does not have, or None."""
    if source.kind in TEMPORAL_UNITS:
        return f"as {TEMPORAL_UNITS[source.kind]}"
    missing_matters = True
    if source.kind == "category":
        if any(source.categories[code] in condition.categories for _, code in source.variants):
            return "with its spellings merged"
        if source.storage != "text" and all(isinstance(c, str) for c in source.categories):
            return "as text"
        missing_matters = condition.missing != condition.negated
    elif source.storage == "boolean":
        return "as 0 and 1"
    elif source.number.exponent:
        return "as fractions, not percentages"
    elif replace(source.number, strict=False) != NumberFormat():
        return "as bare numbers"
    if missing_matters and (source.sentinels or (source.storage == "text" and source.missing_seen)):
        return "with NULL for its missing values"
    return "under its trimmed name" if source.header else None

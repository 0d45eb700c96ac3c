"""Categories that a text file writes in single quotes, which a database loads with the quotes."""

from dataclasses import replace

from rocfront.schema.column import Column


def with_single_quotes(column: Column) -> Column:
    """Return a categorical column that knows its spellings and markers in quotes too."""
    if column.kind != "category":
        return column
    variants = tuple((f"'{text}'", code) for text, code in column.codes.by_spelling.items())
    missing = tuple(f"'{text}'" for text in ("", *column.missing))
    return replace(column, variants=column.variants + variants, missing=column.missing + missing)


def keeps_single_quotes(column: Column) -> bool:
    """Return whether the quotes are part of some category's own name."""
    return any(str(name)[:1] == str(name)[-1:] == "'" for name in column.categories)

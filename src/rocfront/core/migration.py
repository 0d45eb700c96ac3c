"""From format 1 to format 2, for an operating point that ``rocfront fit`` saved.

Format 1 kept a record of the training file beside the model, under the key "source". Format 2 has
it in the model's `Schema`. Every other model of format 1 lacks only keys that are optional.
"""

from dataclasses import replace
from typing import Any

from rocfront.core.model import FittedModel
from rocfront.errors import RocfrontError
from rocfront.io.conventions import from_file_schema
from rocfront.schema.file_layout import FileLayout


def with_file_schema(model: FittedModel, file_schema: dict[str, Any]) -> FittedModel:
    """Return `model` with the formats and the layout that format 1 recorded in `file_schema`."""
    columns = model.encoding.columns
    try:
        layout = FileLayout.from_dict(file_schema)
        recorded = {source.name: source for source in from_file_schema(file_schema)}
        # Rows held out for calibration may have had categories that the model lacks.
        sources = tuple(
            replace(recorded[own.name], categories=own.categories, ordered=own.ordered)
            for own in columns.sources
        )
        migrated = replace(columns, sources=sources, layout=layout)
        if migrated.categories != columns.categories:
            raise ValueError("The types differ.")
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise RocfrontError("The model's record of its columns is damaged.") from error
    return replace(model, encoding=replace(model.encoding, columns=migrated))

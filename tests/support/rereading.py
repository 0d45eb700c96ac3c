"""Reading a file by the schema of a training file, once that has been saved as JSON."""

import json
from dataclasses import replace
from types import SimpleNamespace

from rocfront.io.model_input import open_input
from rocfront.schema.options import ReadOptions
from rocfront.schema.schema import Schema


def reread(path, dataset):
    """Return the features of `path` in the form of `dataset.X`, as `predict` reads them."""
    schema = Schema.from_dict(json.loads(json.dumps(dataset.schema.to_dict(), allow_nan=False)))
    reads_every_column = SimpleNamespace(columns=schema, required=range(len(schema)), optional=())
    with open_input(reads_every_column, path, ReadOptions()) as table:
        _, values = table.whole([])
    return replace(dataset, values=tuple(values.values())).X

"""Reading a file by the schema of a training file, once that has been saved as JSON."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa

from rocfront.io.conventions import ConventionSurvey, as_declared
from rocfront.io.file_lookup import locate_columns
from rocfront.io.formats.opening import open_table
from rocfront.io.model_input import layout_hints
from rocfront.schema.options import ReadOptions
from rocfront.schema.schema import Schema


def adapt(columns, cells, *context):
    """Return the columns as a whole table writes them. `context` is as in `ConventionSurvey`."""
    if all(c.kind not in ("number", "date") or c.fits(cells[c.name]) for c in columns):
        return list(columns)
    survey = ConventionSurvey(columns, *context)
    for column in columns:
        survey.add(column.name, cells[column.name])
    return survey.resolve()


def reread(path, dataset):
    """Return the features of `path` in the form of `dataset.X`."""
    saved = json.dumps(Schema.fit(dataset.X).to_dict(), allow_nan=False)
    columns = Schema.from_dict(json.loads(saved))
    with open_table(path, ReadOptions(), layout_hints(columns)) as stream:
        raw, read = stream.head, stream.batches
        found = locate_columns(raw, columns, range(len(columns)))
        parts = zip(*(batch.columns for batch in read(list(found.values()))), strict=True)
        cells = {columns.names[j]: pa.concat_arrays(p) for j, p in zip(found, parts, strict=True)}
    context = ReadOptions(), raw.separator, columns.layout.separator
    features = {}
    for source in adapt(as_declared(columns.sources, *context), cells, *context):
        values = source.parse(cells[source.name], stored=raw.stored_numbers.get(source.name))
        if source.kind == "category":
            known = pd.Index(source.categories, dtype="str")
            codes = np.nan_to_num(values, nan=-1).astype(int)
            values = pd.Categorical.from_codes(codes, known, source.ordered)
        features[source.name] = values
    return pd.DataFrame(features)

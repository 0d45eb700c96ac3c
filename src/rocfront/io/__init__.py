"""Reading tabular files, and describing the input columns of a model.

Start with `reader`, which holds `read_table` and runs these steps:

1. `formats` detects the file's format and parses it into a `raw_table.RawTable` of untyped cells.
2. `layout`, which the readers of delimited text and worksheets call, finds the header and the rows
   of data among titles, units and footers.
3. `schema` binarises the target, infers each column's type, and describes it so that any other
   table is parsed in the same way.
4. `diagnostics` reports constant columns, target leakage and duplicate rows.
5. `roles` reads the columns of times, weights, amounts and subgroups, and `baselines` the user's
   own scores, flags and conditions.

The result is a `dataset.Dataset`. Both `layout` and `schema` rely on `parsing`, which converts text
to numbers, dates, categories and missing values. Imports point one way: from `formats` to `layout`
to `parsing`, and from `schema` to `parsing`. All may use `raw_table`, `cells` (operations on Arrow
arrays), `options`, `limits` and `quoting`.

The estimators read no files. They use `schema.columns.Schema` to encode a table as a float matrix.
"""

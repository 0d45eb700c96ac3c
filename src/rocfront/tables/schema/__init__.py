"""The input columns of a model: their names, types and categories.

For a table in memory, start with `columns`. Every fitted estimator has a `Columns`, which checks a
table (`validation`) and encodes it as a float matrix (`ordinal_encoding`).

For a file, start with `inference`. It types each column of a training file with the help of
`numeric_columns`, `datetime_columns` and `identifiers`, after `target` has binarised the labels.
`file_schema` records the outcome and applies it to a file for prediction. A model that was fitted
in Python has no file schema, so `matching` matches a file to its `Columns` instead.
"""

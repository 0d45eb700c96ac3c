"""The input columns of a model, and what their cells mean.

Start with `column`, the abstract `Column`. Its subclasses in `numbers`, `datetimes` and
`categories` each infer themselves from a file, parse cells, and give their SQL. `number_format` and
`layouts` hold the notations of numbers and of dates, and `scalars` parses one cell of text by them.

`schema.Schema` is a model's ordered columns. `inference` finds those of a file, and `frames` those
of a data frame or an array.
"""

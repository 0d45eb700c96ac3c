"""Parsing cells as values, independently of the file that they come from.

Start with `scalars`, which defines what one cell of text means. `number_format` and
`datetime_format` hold a column's marks and layouts and parse whole arrays by them, once `missing`
has masked the missing-value markers. `native` converts cells that are not text, `categories`
matches spellings, and `problems` says why a cell is invalid.

`number_marks` and `layouts` find the marks and layouts that cells have, and `cell_types` classifies
single cells for the layout heuristics. An ambiguous cell, such as 1,234 or 01/02/2024, is left to
`rocfront.schema`, which resolves it with the evidence of the whole file.
"""

"""Readers that parse a file into a `RawTable`, one for each format.

Start with `detection`. It gets the bytes from `files` and, for a text format, the text from
`encoding`, and dispatches to `delimited`, `workbook`, `parquet`, `statistical`, `arff` or `libsvm`.
The readers that parse row by row build their columns with `records`. Delimited text has `separator`
to detect its delimiter, and `delimited_parsing` to split it. `workbook` gets each `worksheet` from
`xlsx` or `xls`. `statistical` reads SPSS, Stata and SAS through `readstat_process`, and
`statistical_dates` converts their dates and times.

For prediction, `detection.open_table` gives a `table_stream`, whose rows come in batches. Those of
Parquet and of `delimited_stream` are read as they are needed.

Delimited text and worksheets do not declare where the table is, so their readers end by calling
`rocfront.io.layout`. No reader infers types: it only records those that the file declares.
"""

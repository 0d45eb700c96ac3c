"""One adapter for each file format, which gives a `TableStream` of unparsed cells.

Start with `opening`. It detects the format from the bytes that `files` reads. Delimited text and
worksheets do not declare where their table is, so those adapters ask `rocfront.io.layout`. No
adapter infers types: it only records those that the file declares.
"""

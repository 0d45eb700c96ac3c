"""Locating the table within the rows of delimited text or of a worksheet.

Start with `extraction`. It removes the preamble and the footer (`non_data_rows`), rejects ragged
rows, decides whether there is a header (`header`) and which rows it has (`header_rows`), and names
the columns (`header_names`, `column_names`). `hints` holds what the caller already knows, such as
the column names of the training file, and `rows` has the helpers that these modules share.
"""

"""Parsing text cells as values, independently of the file that they come from.

Start with `missing`, which masks the missing-value markers before `numbers` or `datetimes` parses
what remains. `categories` builds categoricals and merges variant spellings. `cell_types` classifies
single cells for the layout heuristics.

An ambiguous cell, such as 1,234 or 01/02/2024, is only reported here. `rocfront.tables.schema`
resolves it with the evidence of the whole file.
"""

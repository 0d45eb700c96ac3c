"""The input columns of a model: their names, types and categories.

Start with `source_column`, which describes one column and parses its cells. Every fitted model has
a `columns.Schema`: one such description per column, and the `file_layout` of its training file.
Nothing else decides what a column means. `saved_source` turns a description into JSON and back.

The descriptions of a file come from `inference`, after `target` has binarised the labels. It hands
each `training_column` to `identifiers`, `datetime_inference`, `number_inference` and
`category_inference`. `calendar_numbers` and `numeric_codes` recognise the dates and codes that look
like numbers. `frame_attrs` carries the descriptions from the reader's data frame to `fit`. Those of
any other table come from `dtype_inference`. `value_labels` handles the coded columns of SPSS and
Stata, and `single_quotes` the categories that a text file writes in single quotes. `personal_data`
says which categories no saved model may spell out.

A table in memory is checked by `validation`, matched by `column_lookup`, and encoded as floats by
`ordinal_encoding`, with `encoding_warnings` for doubtful cells. A file is matched by `file_lookup`,
and `conventions` and `column_forms` adapt the descriptions to one that is written otherwise
throughout.
"""

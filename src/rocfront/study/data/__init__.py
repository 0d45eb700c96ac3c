"""The study's data sets, from a name in the config to the rows of a fold.

- `catalogue` resolves the config's entries; `user_tables` does so for a user's file.
- `folders` expands a folder or a glob. `remote` and `urls` serve a URL or an OpenML id.
- `sources` says where a file can come from, and `availability` which data sets this run has.
  `transfer` downloads a file.
- `uci` parses the catalogue's files, and `prepared` stores any data set as arrays.
- `own_rows` finds the independent units of a user's table, which every split keeps whole.
- `folds` gives a stage its training rows. Only `test_labels` reads the labels of test rows.
"""

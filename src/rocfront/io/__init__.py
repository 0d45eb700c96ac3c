"""Reading tables from files, and writing predictions.

A file's way runs in one direction:

1. `formats` opens it as batches of `RawTable`, whose cells are not parsed.
2. A `Schema` parses the cells. `reader` infers it from a training file. `model_input` takes that of
   a model, and adapts it to the `conventions` of the new file.
3. `target` and `roles` read the columns that are no features.

The result is a `dataset.Dataset`, from `reader` for training and from `new_rows` for evaluation.
`prediction` decides each batch as it comes, and holds no table in memory. Start with `reader`.
"""

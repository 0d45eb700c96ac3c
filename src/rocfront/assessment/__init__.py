"""Estimate how a model will perform on new data, and with what uncertainty.

What is cross-validated here is a whole *procedure*: fit an estimator, then select its operating
point. Every fold repeats both steps, so the held-out rates include the error of the selection.

Start with `procedure.fit_and_assess`, which is what ``rocfront fit`` runs. In order of use:

- `training_data` reads the table, and recovers the class labels as the file spells them.
- `procedure` builds the estimator, and runs the next two steps.
- `partitions` splits the rows into training, calibration and test sets, stratified and grouped.
- `cross_validation` fits the final model and one per fold in parallel, and scores the folds.
- `results` summarises all of that as JSON data.

`intervals` stands apart: it holds the t intervals that the study's report gives for its means.
"""

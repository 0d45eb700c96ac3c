"""Estimate how a model will perform on new data, and with what uncertainty.

What is cross-validated here is a whole *procedure*: fit an estimator, then select its operating
point. Every fold repeats both steps, so the held-out rates include the error of the selection.

Start with `assess.fit_and_assess`, which is what ``rocfront fit`` runs. In order of use:

- `training_data` reads the table, and recovers the class labels as the file spells them.
  `design` infers the groups and the time that the user did not name.
- `procedure` builds the estimator, and holds its `goal`.
- `plan` gives each fit its rows: from `partitions`, stratified and grouped, or from `forward`, in
  order of time. `timeline` counts days.
- `cross_validation` fits the final model and one per fold in parallel, and predicts the folds.
  `breach` refuses a model whose folds break the limit.
- `baselines` and `logistic` predict the same rows by simpler means, and `contenders` tests the
  model against them. `breakdown` counts by period and subgroup, and `budgets` at other
  limits.
- `result` holds all of that, and `summary` turns it into JSON data. `verdicts` puts its comparisons
  into sentences, with the names and number formats of `wording`.

The others stand apart. `monitoring` is what ``rocfront evaluate`` runs, `comparison` holds
`rocfront.compare`, and `curves` has the model card's curves with their intervals. `intervals` holds
the t intervals that the study's report gives for its means.
"""

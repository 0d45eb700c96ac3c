"""Estimate how a model will perform on new rows, and check that it does.

`fitting.fit` and `evaluation.evaluate` each take the decisions of a model and its `baselines` on
labelled rows, and hand them to `measuring.measure`. Both return a `result.Result`. Start there.

- ``rocfront fit`` goes through `design` (the groups and the time that the user did not name),
  `splits` (the rows of each fit), `fitting` and `cautions`.
- ``rocfront evaluate`` goes through `evaluation`, `promise` (what a saved point remembers, and the
  tests against it) and `drift`.
- `summary` renders a result as JSON. The terminal and the model card share `wording`.

`review` gathers what only the JSON and the card show, from `curves` and `breakdowns`. `timeline`
counts days, and `comparison` is `rocfront.compare`.
"""

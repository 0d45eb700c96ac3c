"""The ensemble: boosted conjunctive rules and extremely randomised trees on stacked base models.

The fitted model is additive in the log-odds: an intercept, the weight of each rule that a row
satisfies, and a forest's vote. Rules and trees are made of threshold tests on *members*, which are
the table's columns, the scores of simple base models, and formulas. It does not use IBC.

Start with `algorithm`, whose docstring lists the steps and their modules. `model` predicts, and
`classifier` is the estimator. For the compact form, which `max_rules` selects, start with
`distillation`.
"""

"""The rule search: short and/or rules on a table's own columns, over the whole ROC range.

Start with `algorithm`, whose docstring lists the steps and their modules. `classifier` is the
estimator, and `model` the fitted rules, which need no compiler. `rocfront.rules` simplifies and
exports them.
"""

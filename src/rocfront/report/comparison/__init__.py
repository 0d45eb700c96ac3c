"""Which method to use, for any methods on any data sets.

`ranking` holds the tests, which `tables`, `sentences` and `figures` present. `questions` puts the
same tests to the pools, `budgets` covers fixed thresholds, and `cost` the fit times.
"""

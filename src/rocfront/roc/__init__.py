"""ROC analysis of scores and decisions. This package knows no model.

A point in ROC space is a pair of counts, false positives and true positives, so that hulls and ties
are exact. A classifier *fires* on a row when it predicts the positive class.

Start with `curves`, and then `counts`, which has every rate with its interval. `candidates` finds
the best point under a limit or a cost, and `guarantee` one that keeps a limit with confidence.
`inference` has the intervals and paired tests of whole curves.
"""

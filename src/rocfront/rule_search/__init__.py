"""The rule search: short and/or rules on a table's own columns, over the whole ROC range.

For one ratio of error costs, the best rule maximises ``TPR - slope * FPR``. That is the total
weight of the rows that it covers, if positives weigh more than zero and negatives less. The search
maximises this sum, less a complexity penalty, for several slopes.

1. **Binning.** Each column gets at most 254 bins of values, and one for missing values.
2. **Soft labels.** Unless the table is large, bagged randomised trees give out-of-bag soft labels,
   and label synthetic rows. Only the search sees these; reported counts use the real labels.
3. **Beam search.** For each slope, rules grow by one condition at a time, and coordinate ascent
   then optimises each condition given the others. Both use a histogram split search.
4. **Threshold sweep.** Each condition of those rules runs through all its thresholds or category
   subsets, and the non-dominated variants become the operating points.

Start with `algorithm`, whose `search_rules` runs these steps in order.

=================  ========================================================================
`algorithm`        `search_rules`: the slopes, the penalties, and the resulting `RuleFront`
`binning`          Step 1, and the way back from a set of bins to a condition
`soft_labels`      Step 2
`rule_arrays`      A rule as an integer array, which the compiled steps work on
`split_search`     The best condition at one position of a rule, from weighted histograms
`beam_search`      Step 3
`threshold_sweep`  Step 4
`evaluation`       Which rows a decoded rule fires on
`model`            `RuleModel`, the fitted rules: prediction and the saved form
`classifier`       `BooleanRuleClassifier`, the scikit-learn estimator
=================  ========================================================================

`rocfront.rules` simplifies and exports the finished rules.
"""

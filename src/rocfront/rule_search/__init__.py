"""The rule search: short and/or rules on a table's own columns, over the whole ROC range.

For one ratio of error costs, the best rule maximises ``TPR - slope * FPR``. The search maximises
this for many slopes at once.

1. **Binning.** Each column gets at most 254 bins of values, and one for missing values.
2. **Beam search** on the labels. Rules grow by one or two conditions, and coordinate ascent
   improves them. Each move is a histogram split search, whose result is offered to every slope.
3. **Separation.** If a rule makes no error, and that cannot be chance, steps 4 and 6 are skipped.
4. **Soft labels.** Unless the table is large, bagged randomised trees give out-of-bag soft labels,
   and the beam search runs on those too. Reported counts use the real labels.
5. **Threshold sweep.** Each condition of those rules runs through all its thresholds or subsets.
6. **Cross-fitting.** A narrow search without each fold measures the optimism of rules by length. It
   gives each variant's counts on new rows, and the length that is justified. The non-dominated
   variants become the operating points.

Start with `algorithm`, whose `search_rules` runs these steps in order.

=================  ========================================================================
`algorithm`        `search_rules`: the slopes, the penalties, and the resulting `RuleFront`
`binning`          Step 1, and the way back from a set of bins to a condition
`category_rates`   Target encoding, for a column with more categories than bins
`row_sets`         Sets of rows as bits, and caches by their hashes
`formulas`         A rule as an integer array, and the rows that each of its nodes decides
`split_search`     The best test on some rows for every slope, from weighted histograms
`beam`             The best formulas of each length and slope
`beam_search`      The moves of step 2
`separation`       Step 3
`soft_labels`      Step 4
`threshold_sweep`  Step 5
`merit`            The regularised objective that compares the variants in step 6
`decoding`         From a formula to a `Rule`
`evaluation`       Which rows a decoded rule fires on
`model`            `RuleModel`, the fitted rules: prediction and the saved form
`classifier`       `BooleanRuleClassifier`, the scikit-learn estimator
=================  ========================================================================

`rocfront.rules` simplifies and exports the finished rules.
"""

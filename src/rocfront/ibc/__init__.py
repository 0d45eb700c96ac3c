"""Iterative Boolean Combination (IBC): decision-level fusion of classifiers in ROC space.

The method is that of Khreich et al. (2010), as used by Lévesque et al. (2012). Their Algorithm 2,
BC_ALL, combines two classifiers; IBC repeats it over many.

A *member* is a base classifier, given as a column of scores. A *test* is ``score >= threshold``.
A *response* is a crisp classifier's vector of decisions on the training rows.

1. Each member gets a limited number of thresholds, at quantiles of its scores.
2. BC_ALL joins every test of the first member to every test of the second, by each of ten Boolean
   functions, and keeps the combinations on the ROC convex hull.
3. The responses of the hull's vertices are combined in the same way with each further member.
4. Passes over all members repeat until the training AUC gains less than a tolerance.

Each vertex is therefore a *chain*: a left-deep formula that grows by one test per combination.

Start with `algorithm`, whose docstring maps the lines of Algorithm 2 to functions. `stepwise` is
another search for the same chains, and the default of `BooleanCombiner`.

==================  =======================================================================
`algorithm`         `ibc`: the passes, BC_ALL and the hull updates
`quantisation`      Step 1: the thresholds, and each row's bin
`threshold_search`  BC_ALL's inner loops, compiled, on bitsets and cumulative histograms
`chains`            `ChainForest`, the result: prediction and the saved form
`pool_hull`         The baseline without combination: the hull of the members' own curves
`ordering`          The ranking of members, for combining the best first
`validation`        Checks on score matrices and labels
`stepwise`          The search for low FPRs: the best test of any member at each step
`tails`             Its thresholds, dense in the tails of each class
`smoothing`         Its smoothed bootstrap of the rows
`model`             `CombinerModel`, a forest behind the estimators' common interface
`combiner`          `BooleanCombiner`, the scikit-learn estimator
==================  =======================================================================

The ten functions are in `rocfront.rules.boolean_functions`. `rocfront.ensemble` is another method,
which shares only `quantisation` with this one.
"""

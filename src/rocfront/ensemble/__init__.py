"""The ensemble: boosted conjunctive rules and extremely randomised trees on stacked base models.

The fitted model is additive in the log-odds: an intercept, the weight of each rule that a row
satisfies, and a forest's vote. Rules and trees are made of threshold tests on *members*, which are
the table's columns, the scores of simple base models, and formulas. It does not use IBC.

1. **Stacking.** Fit the base models: target encodings, and ridge and Gaussian-kernel discriminants.
   They score a training row without it and its group. Bin every member's scores.
2. **Interactions.** Boost a pilot on single columns. Each bag adds the feature crosses that
   predict the pilot's out-of-bag residuals on its rows, and evolves formulas against them.
3. **Newton boosting.** The weak learner is a *chain*: a regression tree in which only one child of
   each split is split again, so that every prefix of its path is a rule. Splits come from a
   histogram search over randomly drawn members, on the gradient and Hessian of the log loss.
4. **Bagging.** Boost on each training set of a (repeated) stratified 5-fold partition, and average
   the models. The out-of-bag log loss stops the boosting early.
5. **Blending.** Run steps 3 and 4 with three or four mixes of members, grow a forest on the same
   bags, and weight those models by their out-of-bag likelihood.
6. **Platt scaling** of the blend's out-of-bag log-odds calibrates the probabilities. The same
   out-of-bag scores give the ROC curve and the operating points.

Start with `algorithm`, whose `fit_ensemble` runs these steps in order.

===================  ========================================================================
`algorithm`          `fit_ensemble`, and the hyperparameters of the boosters
`members`            Step 1: the base models, and the scores of all members
`preprocessing`      Their inputs: imputation, one-hot encoding, standard scores and ranks
`landmarks`          The centres of the kernels, each the mean of a few rows
`ridge`              Ridge regression with held-out scores in closed form
`discriminants`      The scores of the linear and the kernel discriminants
`target_encoding`    Target encodings, and the search for feature crosses
`binning`            The members' split thresholds, and their bins in each bag
`interactions`       Step 2: which columns and rows each search gets
`formulas`           Arithmetic expression trees over columns
`formula_evolution`  Their evolution against residuals, by a fitness in ROC space
`sampling`           The mixes: how often each model draws each member
`boosting`           Step 3, compiled: the histogram split search and the Newton steps
`histograms`         The histograms of that search
`bagging`            Step 4: the bags, and early stopping
`extra_trees`        The growing of the forest
`blending`           Steps 5 and 6
`held_out`           The operating points, from the out-of-bag scores
`additive_model`     `AdditiveRuleModel`, the weighted rules that steps 3 to 6 produce
`forest`             `Forest`, the fitted trees, and their vote
`thresholds`         The thresholds that rules and trees test, which turn scores into bytes
`rule_tables`        The rules, compiled into comparisons of bytes and look-ups
`predictor`          Members, rules and forest, compiled for prediction
`model`              `EnsembleModel`, all three together, and the saved form
`searching`          A binary search without branches
`compact`            The form with `max_rules`, which is distilled from this one
`classifier`         `ROCEnsembleClassifier`, the scikit-learn estimator
===================  ========================================================================
"""

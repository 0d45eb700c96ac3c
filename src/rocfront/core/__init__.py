"""What the estimators share: the scikit-learn interface, fitted models and operating points.

Start with `classifier`, then read `model`. Each module below imports only those after it.

=================  ================================================================================
`displays`         ROC and cost-curve plots
`scored_rows`      Validation of the labels and scores that they and `compare` take
`classifier`       `ROCClassifier`, the base estimator. Its ``fit`` encodes the data, calls the
                   subclass's ``_fit``, and keeps the resulting `FittedModel`
`selection`        The choice of an operating point for a limit or for costs
`guaranteed`       That choice when the limit must hold with a stated confidence
`operating_point`  `OperatingPoint`: a fitted estimator with one threshold or rule, and its rates
`point_state`      Its saved and pickled state
`point_text`       Its rates as text
`request`          The goal that a user states for an operating point
`predictor`        `Predictor`: a fitted model, applied to just the columns that it reads
`blank_columns`    Which of those columns have gone blank in the rows to predict
`model`            `FittedModel`, the internal interface, and `fitted_model`, its accessor
`reasons`          The reasons for an alert, as text in the user's units
`state`            The parts of the saved state that all models share
`privacy`          Withholding rare and personal categories from a fit
`encoding`         From a user's table and labels to a float matrix and Booleans, and back
`fit_arguments`    From the arguments of ``fit`` to encoded rows and their sample
`periods`          Which dates the label depends on
`units`            The groups of a table whose user named none
`near_copies`      Small clusters of nearly equal rows
`sample`           Validation of weights, groups and amounts
`group_sketch`     Recognition of training groups
`profile`          A histogram of each training column: the reference for drift and reasons
`cross_fitting`    The counts that a model's points will have on new rows, from fits without a fold
`training_set`     The training rows as a learner sees them: without copies, and weighted
`duplicates`       Which equal rows are copies of one observation, and which are expected by chance
`overlap`          Recognition of training rows among other rows, from a sketch of their hashes
`monotonic`        Validation of monotonic constraints against the columns
`labels`           Validation of a target by scikit-learn's conventions
`inputs`           Validation that needs only NumPy, which `rocfront.evolution` uses too
=================  ================================================================================

To add an estimator, subclass `ROCClassifier`, and either `FittedModel` for a model with one score
or `CrispModel` for a set of rules. Then list it in `rocfront.persistence.saving`.
"""

"""What the estimators share: the scikit-learn interface, fitted models and operating points.

Start with `classifier`. Its ``fit`` takes a table through these steps, in this order:

1. `training` validates and encodes it, with `arguments` and `inputs`.
2. `units` finds the rows that are not independent, and `periods` the dates that the label depends
   on. `privacy` withholds rare and personal categories.
3. The subclass fits a `model.FittedModel`, on rows whose copies `duplicates` has merged.
   `calibration` turns a score into log-odds.
4. `cross_fitting` gives each of its rules or thresholds the counts to expect on new rows.
5. `selection` takes the one that meets a `goal.Goal`, as an `operating_point.OperatingPoint`.

A fitted model also keeps a `profile` of its columns, and sketches that detect an `overlap` with its
training rows. `predictor` applies it, `contributions` divides its scores among the columns, and
`reasons` explains its alerts. `threshold_classifier` gives operating points to another library's
classifier, through `wrapped_estimator`. `plots` and `decision_curve` draw curves of a model, or of
the scores that `scored_rows` has validated.

To add an estimator, subclass `ROCClassifier`, and either `FittedModel` for a model with one score
or `CrispModel` for a set of rules. Then list it in `rocfront.persistence.saving`.
"""

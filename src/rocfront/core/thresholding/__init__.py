"""Operating points for any scikit-learn classifier. Start with `classifier`.

=============  ==========================================================================
`classifier`   `ThresholdClassifier`
`out_of_fold`  Scores of rows from models that did not see them. The study uses it too.
`splits`       The inner folds, which divide neither a group nor the copies of a row
`metadata`     Which of the wrapped estimator's steps receive weights and groups
`model`        The fitted model: one score, and a fingerprint that recognises each row
=============  ==========================================================================
"""

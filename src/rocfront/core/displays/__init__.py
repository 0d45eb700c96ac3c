"""ROC and cost-curve plots, in the style of scikit-learn's Display classes. Start with `display`.

============  ==========================================================
`roc_curve`   `ROCDisplay`
`cost_curve`  `CostCurveDisplay`
`display`     Their base class: ``from_estimator``, ``from_predictions``
`style`       Lines, bands and axes
============  ==========================================================
"""

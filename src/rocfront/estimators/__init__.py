"""The scikit-learn estimators, their operating points and their plots."""

"""Which method to use. `ranking` tests every pair, and `tables` and `figures` show the results.

`budgets` has the rates at thresholds from training, and `cost` the times of the fits.
"""

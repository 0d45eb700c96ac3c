"""The claims of Lévesque et al., tested on this run.

`statements` declares each claim with the quantity that tests it, `testing` estimates those at a
confidence level corrected for their number, and `verdicts` turns an interval into words.
`sweeps` and `scaling` compute the quantities for the claims about budgets and cost.
"""

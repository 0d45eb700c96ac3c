"""What reproduces of Lévesque et al. (2012).

`claims` declares each claim with the quantity that tests it, and `verdicts` judges them. `tables`
and `figures` repeat the paper's own, with our controls. `readings` and `readings_figure` score
other readings of the paper, and `agreement` compares a run with our published one.
"""

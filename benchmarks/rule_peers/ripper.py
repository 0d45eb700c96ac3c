import warnings
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import wittgenstein

from .peer import CONDITIONS, Peer, positive_weights
from .thresholds import binarise, guess_splits

SLOPES = (1, 3, 9, 27, 81)
LENGTHS = (2, CONDITIONS)
FEWEST_ROWS = 10


class RIPPER(Peer):
    """wittgenstein's rule set, at five class weights and two limits on the length of a rule.

    Any of its rules may be left out, or cut to a prefix. It takes no weights, so the lighter class
    is subsampled. Its own conditions on a number are single deciles; it gets the thresholds of
    `guess_splits` instead, of which CPU time allows 20 for each weight.
    """

    def models(self, X, y):
        generator = np.random.default_rng(self.random_state)
        for weight in positive_weights(y, SLOPES):
            splits = guess_splits(X, y, weight, self.random_state)
            rows = _sample(y, weight, generator)
            table = pd.DataFrame(binarise(X[rows], splits).astype(int)).assign(label=y[rows])
            for length in LENGTHS:
                ripper = wittgenstein.RIPPER(
                    max_total_conds=CONDITIONS,
                    max_rule_conds=length,
                    random_state=self.random_state,
                )
                # It warns if it finds no rule.
                with warnings.catch_warnings(action="ignore"):
                    ripper.fit(table, class_feat="label", pos_class=True)
                rules = [
                    [(*splits[one.feature], one.val) for one in rule.conds]
                    for rule in ripper.ruleset_.rules
                ]
                yield partial(_prefixes, rules)


def _sample(y, weight, generator):
    kept = []
    for rows, share in ((np.flatnonzero(y), weight), (np.flatnonzero(~y), 1 / weight)):
        kept += list(generator.permutation(rows)[: max(round(share * len(rows)), FEWEST_ROWS)])
    return np.sort(kept)


def _prefixes(rules, X):
    """Return the decisions of every way to leave out rules, or their last conditions."""
    options = []
    for rule in rules:
        holds = [(X[:, column] > threshold) == value for column, threshold, value in rule]
        options.append([np.zeros(len(X), dtype=bool), *np.logical_and.accumulate(holds)])
    nothing = [np.zeros(len(X), dtype=bool)]
    return np.column_stack([np.any(chosen, axis=0) for chosen in product(nothing, *options)])

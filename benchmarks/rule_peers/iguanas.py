from functools import partial

import numpy as np
import polars as pl
from iguanas.metrics import count_conditions
from iguanas.rule_evaluation import apply_rules
from iguanas.rule_generation import rule_grid_search_sequential
from xgboost import XGBClassifier

from .peer import CONDITIONS, Peer, positive_weights

SLOPES = (1, 4, 16, 64)
DEPTHS = (1, 2, 3, CONDITIONS)
TREES = 4


class Iguanas(Peer):
    """Unions of the rules that Iguanas reads off XGBoost's trees, at four class weights and depths.

    Every leaf that favours the positive class is a rule. CPU time limits each booster to 4 trees.
    Iguanas's own combiners limit the rules of a union and not its conditions, so a search of ours
    stands in for them.
    """

    def models(self, X, y):
        table, labels, rules = _table(X), pl.Series(y.astype(int)), set()
        for depth in DEPTHS:
            booster = XGBClassifier(
                n_estimators=TREES,
                max_depth=depth,
                learning_rate=0.5,
                min_child_weight=0,
                max_bin=512,
                n_jobs=1,
                random_state=self.random_state,
            )
            found = rule_grid_search_sequential(
                booster, table, labels, positive_weights(y, SLOPES), leaf_selection="all_positive"
            )
            rules.update(found["rule"] if len(found) else [])
        if rules:
            yield partial(_decide, _best_unions(sorted(rules), table, y))


def _best_unions(rules, table, y):
    """Return the unions of `rules`, within the limit on conditions, that no other one beats.

    The unions of each size are the best smaller ones, each joined with every rule that fits.
    """
    fires = apply_rules(table, rules)
    singles = [
        (count_conditions(rule), rule, _bits(column[~y]), _bits(column[y]))
        for rule, column in zip(rules, fires.to_numpy().T, strict=True)
    ]
    fronts = [[((), 0, 0)]]
    for size in range(1, CONDITIONS + 1):
        joined = [
            ((*union, rule), negatives | false, positives | true)
            for length, rule, false, true in singles
            if length <= size
            for union, negatives, positives in fronts[size - length]
        ]
        fronts.append(_front(fronts[-1] + joined))
    return [union for union, _, _ in fronts[-1]]


def _front(unions):
    front, most = [], -1
    for one in sorted(unions, key=lambda one: (one[1].bit_count(), -one[2].bit_count())):
        if one[2].bit_count() > most:
            front.append(one)
            most = one[2].bit_count()
    return front


def _decide(unions, X):
    rules = sorted({rule for union in unions for rule in union})
    fires = apply_rules(_table(X), rules).to_numpy()
    return np.column_stack([fires[:, [*map(rules.index, union)]].any(axis=1) for union in unions])


def _table(X):
    return pl.from_numpy(X, orient="row")


def _bits(column):
    return int.from_bytes(np.packbits(column).tobytes())

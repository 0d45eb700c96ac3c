"""Mean ranks, and which methods can be told apart (Demšar 2006; Benavoli et al. 2016).

With enough data sets, two methods are compared by Wilcoxon's signed-rank test of their means on
each, and the answer extends to like data sets. With fewer, that test cannot reject whatever the
results. The corrected resampled t-test over folds then decides, for these data sets alone.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from rocfront.arrays import Floats
from rocfront.documents import Document
from rocfront.report.intervals import Estimate, cross_validated_test, independent_mean
from rocfront.report.results import Results
from rocfront.roc.inference import holm
from rocfront.roc.intervals import CONFIDENCE

LEVEL = round(1 - CONFIDENCE, 9)
TIE = 0.1
"""Points within which a data set counts as neither a win nor a loss. The tests do not use it."""

_DIGITS = 6


class SignedRanks(NamedTuple):
    """Wilcoxon's test of the `gaps` between two methods, one for each data set.

    `sign` is that of the sum of the signed ranks, whether or not it is significant.
    """

    gaps: Floats
    wins: int
    losses: int
    sign: int
    p_value: float


class Pair(NamedTuple):
    """`method` minus `rival`, in points. The p-values are corrected for a family of pairs."""

    method: str
    rival: str
    wins: int
    ties: int
    losses: int
    over_datasets: Estimate | None
    p_datasets: float
    over_folds: Estimate
    p_folds: float
    sign: int
    """1 if `method` is shown to be ahead, -1 if `rival` is, and else 0."""

    def reversed(self) -> "Pair":
        return self._replace(
            method=self.rival,
            rival=self.method,
            wins=self.losses,
            losses=self.wins,
            over_datasets=self.over_datasets and _negated(self.over_datasets),
            over_folds=_negated(self.over_folds),
            sign=-self.sign,
        )


class Ranking:
    """Every method of a study against every other, under one measure.

    Attributes
    ----------
    order : list of str
        The methods, best first: by mean rank if `generalises`, and else by mean.
    generalises : bool
        Whether there are enough data sets for the tests across them.
    friedman : float or None
        The p-value of Friedman's test, which takes three methods and two data sets.
    leader : str
        The first method that no other is shown to be ahead of.
    contenders : list of str
        The others that the leader is not shown to be ahead of.
    """

    def __init__(self, results: Results, measure: str) -> None:
        methods, datasets = results.methods, results.datasets
        means = np.array(
            [[results.nearest(name, m, measure).mean() for m in methods] for name in datasets]
        ).round(_DIGITS)
        ranks = stats.rankdata(-means, axis=1)
        self.means = dict(zip(methods, means.mean(axis=0).tolist(), strict=True))
        self.ranks = dict(zip(methods, ranks.mean(axis=0).tolist(), strict=True))
        firsts = (means == means.max(axis=1, keepdims=True)).sum(axis=0)
        self.firsts = dict(zip(methods, firsts.tolist(), strict=True))
        self.friedman = _friedman(means)

        pairs = compare(results, list(combinations(methods, 2)), datasets, measure)
        self.needed = datasets_needed(len(pairs))
        self.generalises = len(datasets) >= self.needed
        if self.generalises and self.friedman is not None and self.friedman > LEVEL:
            pairs = [pair._replace(sign=0) for pair in pairs]
        self.pairs = {(p.method, p.rival): p for pair in pairs for p in (pair, pair.reversed())}

        self.by_rank = sorted(methods, key=lambda m: (self.ranks[m], -self.means[m]))
        by_mean = sorted(methods, key=lambda m: -round(self.means[m], _DIGITS))
        self.order = self.by_rank if self.generalises else by_mean
        self.leader = min(self.order, key=lambda m: any(p.sign < 0 for p in self.against(m)))
        self.contenders = [pair.rival for pair in self.against(self.leader) if pair.sign <= 0]

    def against(self, method: str) -> list[Pair]:
        return [self.pairs[method, rival] for rival in self.order if rival != method]

    def summary(self) -> Document:
        """Return what the pages quote and the figures show."""
        pairs = self.against(self.leader)
        nearest = None
        if pairs:
            over_datasets = pairs[0].over_datasets if self.generalises else None
            nearest = pairs[0]._asdict() | {"gap": over_datasets or pairs[0].over_folds}
        return {
            "leader": self.leader,
            "contenders": self.contenders,
            "behind": [pair.rival for pair in pairs if pair.sign > 0],
            "leading": [self.leader, *self.contenders],
            "nearest": nearest,
            "order": self.order,
            "by_rank": self.by_rank,
            "ranks": self.ranks,
            "means": self.means,
            "firsts": self.firsts,
            "groups": self.groups(),
            "generalises": self.generalises,
            "needed": self.needed,
            "pairs": len(self.pairs) // 2,
            "friedman": self.friedman,
            "level": LEVEL,
            "tie": TIE,
        }

    def groups(self) -> list[tuple[int, int]]:
        """Return the ends, in `by_rank`, of each longest run that no general verdict parts."""
        found: list[tuple[int, int]] = []
        for first in range(len(self.by_rank)):
            last = first
            while last + 1 < len(self.by_rank) and not any(
                self.generalises and self.pairs[method, self.by_rank[last + 1]].sign
                for method in self.by_rank[first : last + 1]
            ):
                last += 1
            if last > first and not (found and last <= found[-1][1]):
                found.append((first, last))
        return found


def compare(
    results: Results, family: Sequence[tuple[str, str]], datasets: Sequence[str], measure: str
) -> list[Pair]:
    """Test each (method, rival) of a family, with Holm's correction for its size."""
    generalises = len(datasets) >= datasets_needed(len(family))
    differences = [
        [results.differences(name, method, rival, measure) for name in datasets]
        for method, rival in family
    ]
    across = signed_rank_tests([[one.mean() for one in samples] for samples in differences])
    within = [cross_validated_test(samples, results.folds) for samples in differences]
    corrected = holm([p_value for _, p_value in within])

    pairs = []
    for (method, rival), test, (over_folds, _), p_folds in zip(
        family, across, within, corrected, strict=True
    ):
        gaps = test.gaps
        if generalises:
            sign = test.sign if test.p_value <= LEVEL else 0
        else:
            sign = int(np.sign(gaps.mean())) if p_folds <= LEVEL else 0
        pair = Pair(
            method=method,
            rival=rival,
            wins=test.wins,
            ties=len(gaps) - test.wins - test.losses,
            losses=test.losses,
            over_datasets=independent_mean(gaps).clipped(-100, 100) if len(gaps) > 1 else None,
            p_datasets=test.p_value,
            over_folds=over_folds.clipped(-100, 100),
            p_folds=p_folds,
            sign=sign,
        )
        pairs.append(pair)
    return pairs


def signed_rank_tests(family: Sequence[ArrayLike]) -> list[SignedRanks]:
    """Test the gaps of each pair of a family, with Holm's correction for its size."""
    tests = [_wilcoxon(np.asarray(gaps).round(_DIGITS)) for gaps in family]
    corrected = holm([test.p_value for test in tests])
    return [test._replace(p_value=p) for test, p in zip(tests, corrected, strict=True)]


def datasets_needed(pairs: int) -> int:
    """Return the fewest data sets on which a method that wins them all is shown to be ahead."""
    return math.ceil(math.log2(2 * max(pairs, 1) / LEVEL))


def _wilcoxon(gaps: Floats) -> SignedRanks:
    nonzero = gaps[gaps != 0]
    p_value = 1.0
    if len(nonzero) > 1:
        # Tied gaps make the exact distribution conservative. SciPy's default would resample them.
        method = "exact" if len(nonzero) <= 50 else "asymptotic"
        p_value = float(stats.wilcoxon(nonzero, method=method).pvalue)
    sign = int(np.sign(np.sign(nonzero) @ stats.rankdata(np.abs(nonzero))))
    return SignedRanks(gaps, int((gaps >= TIE).sum()), int((gaps <= -TIE).sum()), sign, p_value)


def _friedman(means: Floats) -> float | None:
    if len(means) < 2 or means.shape[1] < 3:
        return None
    return float(stats.friedmanchisquare(*means.T).pvalue) if np.ptp(means, axis=1).any() else 1.0


def _negated(found: Estimate) -> Estimate:
    return Estimate(-found.mean, -found.high, -found.low)

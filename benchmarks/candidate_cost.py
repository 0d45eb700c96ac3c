"""Time one candidate of `evolve_dataset` against two calls of `cross_val_score`."""

from time import process_time

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from rocfront.synthesis.fitness import GapFitness, stratified_folds
from rocfront.synthesis.strategy import SearchSpace


def measure(favoured=None, rival=None, candidates=60):
    """Return the median CPU seconds of (a candidate, two `cross_val_score` calls).

    Both draw five stratified folds of 40 points, and take turns so that load affects them alike.
    Estimators that use random numbers need a `random_state` for their scores to be equal.
    """
    pair = (
        SVC() if favoured is None else favoured,
        SVC(kernel="linear") if rival is None else rival,
    )
    gap_fitness = GapFitness(*pair, folds=5, scoring="accuracy", credit_below_chance=False)
    space, rng = SearchSpace.from_settings(40, 2, 2, None, (-3, 3), 5), np.random.default_rng(0)
    ours, theirs = [], []
    with threadpool_limits(1):
        for seed in range(candidates):
            X, y = candidate = space.draw(rng)
            splits = stratified_folds(y, 5, seed)
            expected = [cross_val_score(model, X, y, cv=splits).mean() for model in pair]
            np.testing.assert_array_equal(gap_fitness.evaluate(candidate, seed).scores, expected)

            start = process_time()
            gap_fitness.evaluate(candidate, seed)
            middle = process_time()
            for model in pair:
                cross_val_score(model, X, y, cv=StratifiedKFold(5, shuffle=True, random_state=seed))
            theirs.append(process_time() - middle)
            ours.append(middle - start)
    return float(np.median(ours)), float(np.median(theirs))


if __name__ == "__main__":
    candidate, reference = measure()
    print(f"one candidate:             {candidate * 1e3:.1f} ms")
    print(f"two cross_val_score calls: {reference * 1e3:.1f} ms")
    print(f"ratio:                     {candidate / reference:.0%}")

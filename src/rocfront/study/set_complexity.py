"""The complexity measures of the synthetic data sets, and the classifiers' errors on them."""

import numpy as np

from rocfront.documents import Document
from rocfront.seeds import derive_seed
from rocfront.study.contender_models import build_contender
from rocfront.synthesis.fitness import ClassifierEvaluator, stratified_folds
from rocfront.synthesis.measures import complexity_measures

# The report correlates the errors with the measures, and compares one rival with several.
_RESCORED = ("strict", "unevolved", "rivals")
# Some measures use BLAS, whose last digits depend on the processor.
_DECIMALS = 10


def measure_sets(
    sets: list[Document], contenders: dict[str, Document], seed: int, folds: int, repeats: int
) -> list[Document]:
    """Return each set with its `complexity` and, where the report uses them, the `errors`."""
    evaluators = {
        name: ClassifierEvaluator(build_contender(declared))
        for name, declared in contenders.items()
    }
    seeds = [derive_seed(seed, rescoring=repeat) for repeat in range(repeats)]
    measured = []
    for one in sets:
        X, y = np.array(one["X"]), np.array(one["y"])
        added: Document = {"complexity": {}}
        for convention in ("ho-basu", "lorena"):
            found = complexity_measures(X, y, convention)
            added["complexity"][convention] = found[np.isfinite(found)].round(_DECIMALS).to_dict()
        if one["protocol"] in _RESCORED:
            rows = np.arange(len(y))
            held_out = [split for each in seeds for split in stratified_folds(y, folds, each)]
            added["errors"] = {
                kind: {
                    name: 1 - evaluator.score(X, y, splits, seeds[0])[0]
                    for name, evaluator in evaluators.items()
                }
                for kind, splits in {"training": [(rows, rows)], "held_out": held_out}.items()
            }
        measured.append(one | added)
    return measured

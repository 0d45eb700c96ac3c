"""Compute the complexity measures of every synthetic set, and the classifiers' errors on it."""

import numpy as np

from rocfront.documents import read_json, write_json
from rocfront.seeds import derive_seed
from rocfront.study.contender_models import build_contender
from rocfront.study.contenders import FOLDS
from rocfront.study.runner.job import Job
from rocfront.synthesis.fitness import ClassifierEvaluator, stratified_folds
from rocfront.synthesis.measures import complexity_measures

# The report correlates the errors with the measures, and compares one rival with several.
_RESCORED = ("strict", "unevolved", "rivals")
# Some measures use BLAS, whose last digits depend on the processor.
_DECIMALS = 10


def run(job: Job) -> None:
    rescoring = job.settings["rescoring"]
    evaluators = {
        name: ClassifierEvaluator(build_contender(declared))
        for name, declared in rescoring["estimators"].items()
    }
    seeds = [derive_seed(job.settings["seed"], rescoring=n) for n in range(rescoring["repeats"])]
    sets = [one for path in job.inputs["sets"] for one in read_json(path)]
    for one in sets:
        X, y = np.array(one["X"]), np.array(one["y"])
        one["complexity"] = {}
        for convention in ("ho-basu", "lorena"):
            found = complexity_measures(X, y, convention)
            one["complexity"][convention] = found[np.isfinite(found)].round(_DECIMALS).to_dict()
        if one["protocol"] in _RESCORED:
            rows = np.arange(len(y))
            kinds = {
                "training": [(rows, rows)],
                "held_out": [split for seed in seeds for split in stratified_folds(y, FOLDS, seed)],
            }
            one["errors"] = {
                kind: {
                    name: 1 - evaluator.score(X, y, splits, seeds[0])[0]
                    for name, evaluator in evaluators.items()
                }
                for kind, splits in kinds.items()
            }
    write_json(job.output("measured"), sets)

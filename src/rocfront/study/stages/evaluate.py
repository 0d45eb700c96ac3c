"""Apply each stored combination, as it is, to its fold's test rows."""

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.evolution.diversity import FALSE_POSITIVE_RATES
from rocfront.ibc.chains import ChainForest
from rocfront.io.documents import write_json
from rocfront.study.data.folds import numeric_fold
from rocfront.study.data.test_labels import held_out_labels
from rocfront.study.measures import point_sets, points
from rocfront.study.runner.job import Job
from rocfront.study.stages.stored import read_ensembles, read_pool


def run(job: Job) -> None:
    records = []
    fusions = {fusion: read_ensembles(job.input(fusion)) for fusion in ("hull", "ibc")}
    for place, path in enumerate(job.inputs["pools"]):
        label, pool = read_pool(path)
        rows, truth = numeric_fold(job, label["fold"]), held_out_labels(job, label["fold"])
        train, test = pool.scores(rows.train), pool.scores(rows.test)
        for fusion, ensembles in fusions.items():
            forest = ChainForest.from_dict(ensembles[place]["ensemble"])
            stored = forest.responses(test, forest.stored) if fusion == "ibc" else None
            record = {
                "label": ensembles[place]["label"],
                "train": points(forest.responses(train, forest.vertices), rows.y),
                **point_sets(truth, forest.responses(test, forest.vertices), stored, test),
                "members": len(forest.members(forest.vertices)),
            }
            if fusion == "ibc":
                record["passes"] = len(forest.history)
            elif "repeat" in job.wildcards:
                record["diversity"] = mean_disagreement(train, rows.y)
            records.append(record)
    write_json(job.output("points"), records)


def mean_disagreement(scores: Floats, y: Booleans) -> float:
    """Return the share of decisions on which two members differ at equal false positive rates.

    It is the mean over all pairs of members, all rows and the `FALSE_POSITIVE_RATES`.
    """
    negatives, members = np.sort(scores[~y], axis=0), scores.shape[1]
    thresholds = negatives[
        [len(negatives) - 1 - int(rate * len(negatives)) for rate in FALSE_POSITIVE_RATES]
    ]
    firing = np.array([(scores > threshold).sum(axis=1) for threshold in thresholds])
    pairs = max(members * (members - 1) // 2, 1)
    return int((firing * (members - firing)).sum()) / (pairs * firing.size)

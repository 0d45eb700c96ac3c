"""Apply each stored combination, as it is, to its fold's test rows."""

import numpy as np

from rocfront.evolution.disagreement import mean_disagreement
from rocfront.evolution.scorers.interpreter import saved_scores
from rocfront.ibc.chains import ChainForest
from rocfront.io.documents import write_json
from rocfront.study.data.folds import numeric_fold
from rocfront.study.data.test_labels import held_out_labels
from rocfront.study.measures import point_sets, points
from rocfront.study.runner.job import Job
from rocfront.study.stages.stored import read_ensembles, read_saved_pool


def run(job: Job) -> None:
    records = []
    fusions = {fusion: read_ensembles(job.input(fusion)) for fusion in ("hull", "ibc")}
    for place, path in enumerate(job.inputs["pools"]):
        label, pool = read_saved_pool(path)
        rows, truth = numeric_fold(job, label["fold"]), held_out_labels(job, label["fold"])
        scores = saved_scores(pool, np.concatenate([rows.train, rows.test]))
        train, test = np.split(scores, [len(rows.train)])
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

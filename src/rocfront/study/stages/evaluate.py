"""Apply each stored combination, as it is, to its fold's test rows."""

from rocfront.ibc.chains import ChainForest
from rocfront.io.documents import write_json
from rocfront.study.data.folds import numeric_fold
from rocfront.study.data.test_labels import held_out_labels, points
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
            stored = ensembles[place]
            forest = ChainForest.from_dict(stored["ensemble"])
            record = {
                "label": stored["label"],
                "train": points(forest.responses(train, forest.vertices), rows.y),
                "final": points(forest.responses(test, forest.vertices), truth),
                "members": len(forest.members(forest.vertices)),
            }
            if fusion == "ibc":
                record["stored"] = points(forest.responses(test, forest.stored), truth)
                record["passes"] = len(forest.history)
            records.append(record)
    write_json(job.output("points"), records)

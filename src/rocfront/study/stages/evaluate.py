"""Apply each stored combination, as it is, to its fold's test rows."""

from rocfront.documents import write_json
from rocfront.evolution.saved_scores import mean_disagreement
from rocfront.ibc.chains import ChainForest
from rocfront.study.budgets import by_best_point
from rocfront.study.data.test_labels import held_out_labels
from rocfront.study.measures import point_sets, points
from rocfront.study.runner.job import Job
from rocfront.study.stages.stored import member_scores, read_ensembles


def run(job: Job) -> None:
    records = []
    fusions = {key: read_ensembles(job.input(key)) for key in ("hull", "ibc") if key in job.inputs}
    for place, path in enumerate(job.inputs["pools"]):
        label, y, (train, test) = member_scores(job, path, "train", "test")
        truth = held_out_labels(job, label["fold"])
        for fusion, ensembles in fusions.items():
            forest = ChainForest.from_dict(ensembles[place]["ensemble"])
            stored = forest.responses(test, forest.stored)
            final = forest.responses(test, forest.vertices)
            counts = forest.fp[forest.stored], forest.tp[forest.stored], forest.negatives
            chosen = by_best_point(*counts, stored, job.settings["fpr_budgets"])
            record = {
                "label": ensembles[place]["label"],
                "train": points(forest.responses(train, forest.vertices), y),
                **point_sets(truth, final, stored if fusion == "ibc" else None, test),
                "at_budgets": points(chosen, truth),
                "members": len(forest.members(forest.vertices)),
            }
            if fusion == "ibc":
                record["passes"] = len(forest.history)
            elif "repeat" in job.wildcards:
                record["diversity"] = mean_disagreement(train, y)
            records.append(record)
    write_json(job.output("points"), records)

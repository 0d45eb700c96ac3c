"""Apply each stored hull and combination, as it is, to its fold's test rows."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.documents import write_json
from rocfront.evolution.saved_scores import mean_disagreement
from rocfront.study.data.folds import Folds, by_repeat
from rocfront.study.evaluation import evaluate_fusion
from rocfront.study.pools import member_scores, read_ensembles

folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, snakemake.input.splits)
budgets = snakemake.params.budgets
hulls = read_ensembles(snakemake.input.hull)
combinations = read_ensembles(snakemake.input.ibc)
records = []

for place, path in enumerate(snakemake.input.pools):
    _, fold, (train, test) = member_scores(folds, path, "train", "test")
    # A variant of a method has only one of the two.
    if hulls:
        record = evaluate_fusion(hulls[place], "hull", fold, train, test, budgets)
        if snakemake.params.with_diversity:
            record["diversity"] = mean_disagreement(train, fold.y)
        records.append(record)
    if combinations:
        records.append(evaluate_fusion(combinations[place], "ibc", fold, train, test, budgets))

for path, of_repeat in by_repeat(snakemake.output.points, records):
    write_json(path, of_repeat)

"""Turn the stored outputs of a classifier, or of SVM-P's machines, into ROC points."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.documents import read_json, write_json
from rocfront.study.data.folds import Folds
from rocfront.study.evaluation import evaluate_classifier, evaluate_svms

folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, snakemake.input.splits)
evaluate = evaluate_svms if snakemake.params.kind == "svm" else evaluate_classifier

for scores, points in zip(snakemake.input.scores, snakemake.output.points, strict=True):
    records = [
        evaluate(stored, folds.of(stored["label"]), snakemake.params.budgets)
        for stored in read_json(scores)
    ]
    write_json(points, records)

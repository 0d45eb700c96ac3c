"""Fit a classifier to each training fold, and store its outputs on the test rows."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.documents import read_json, write_json
from rocfront.study.classifiers import fit_classifier, on_scores
from rocfront.study.data.folds import Folds, by_repeat
from rocfront.study.job import Stopwatch

folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, snakemake.input.splits)
method = snakemake.wildcards.method
params = snakemake.params
detectors = [record for path in snakemake.input.detectors for record in read_json(path)]
records = []
watch = Stopwatch()

for fold in folds:
    if detectors:
        fold = on_scores(fold, detectors)
    records.append(
        fit_classifier(method, params.estimator, params.choice, fold, params.seed, watch)
    )

for path, of_repeat in by_repeat(snakemake.output.scores, records):
    write_json(path, of_repeat)
write_json(snakemake.output.seconds, watch.seconds)

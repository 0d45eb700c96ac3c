"""Evolve SVM-P's machines on each training fold, and store their scores on the test rows."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.documents import write_json
from rocfront.seeds import derive_seed
from rocfront.study.data.folds import Folds, by_repeat
from rocfront.study.job import Stopwatch
from rocfront.study.svm_pool import evolve_svms

folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, snakemake.input.splits)
params = snakemake.params
records = []
watch = Stopwatch()

for fold in folds:
    label = fold.label(snakemake.wildcards.method)
    seed = derive_seed(params.seed, **label)
    with watch.timing():
        machines = evolve_svms(fold.numeric(), params.search, params.preprocessing, seed)
    records.append({"label": label, **machines})

for path, of_repeat in by_repeat(snakemake.output.scores, records):
    write_json(path, of_repeat)
write_json(snakemake.output.seconds, watch.seconds)

"""Fit the pool of random-subspace discriminants on each training fold."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.documents import write_document, write_json
from rocfront.evolution.pool import subspace_pool
from rocfront.seeds import derive_seed
from rocfront.study.data.folds import Folds
from rocfront.study.job import Stopwatch

folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, snakemake.input.splits)
settings = snakemake.params.subspace | snakemake.params.preprocessing
watch = Stopwatch()

for fold, path in zip(folds, snakemake.output.pools, strict=True):
    label = fold.label(snakemake.wildcards.method)
    seed = derive_seed(snakemake.params.seed, **label)
    rows = fold.numeric()
    with watch.timing():
        pool = subspace_pool(rows.train, rows.y, random_state=seed, **settings)
    write_document(path, "pool", {"label": label, "pool": pool.to_dict()})

write_json(snakemake.output.seconds, watch.seconds)

"""Evolve a pool on each training fold: at the method's budget, or at each of a sweep's."""

from rocfront.study.job import start_job

start_job(snakemake)

from itertools import groupby

from rocfront.documents import write_document, write_json
from rocfront.evolution.algorithm import snapshots
from rocfront.seeds import derive_seed
from rocfront.study.data.folds import Folds
from rocfront.study.job import Stopwatch

folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, snakemake.input.splits)
search = dict(snakemake.params.search)
own_budget = search.pop("population"), search.pop("generations")
budgets = snakemake.params.budgets or [own_budget]
paths = iter(snakemake.output.pools)
watch = Stopwatch()

for fold in folds:
    rows = fold.numeric()
    # Budgets are sorted (population, generations) pairs. One run serves each population.
    for population, pairs in groupby(budgets, key=lambda pair: pair[0]):
        label = fold.label(snakemake.wildcards.method) | {"population": population}
        notices = []
        run = snapshots(
            rows.train,
            rows.y,
            at=[generations for _, generations in pairs],
            population=population,
            groups=rows.groups,
            notify=notices.append,
            random_state=derive_seed(snakemake.params.seed, **label),
            **search,
        )
        with watch.timing():
            for generations, pool in run:
                place = label | {"generations": generations, "bounded": bool(notices)}
                write_document(next(paths), "pool", {"label": place, "pool": pool.to_dict()})
        print(label, *notices)

write_json(snakemake.output.seconds, watch.seconds)

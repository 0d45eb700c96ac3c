"""Trace the first fold in full: every member's curve, the hull, IBC's curve and one rule."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.documents import read_document, write_json
from rocfront.evolution.pool import Pool
from rocfront.ibc.chains import ChainForest
from rocfront.study.data.folds import Folds
from rocfront.study.pools import read_ensembles
from rocfront.study.tracing import trace_fold

folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, snakemake.input.splits)
_, stored = read_document(snakemake.input.pool)
fold = folds.of(stored["label"]).numeric()
hull = ChainForest.from_dict(read_ensembles([snakemake.input.hull])[0]["ensemble"])
fused = ChainForest.from_dict(read_ensembles([snakemake.input.ibc])[0]["ensemble"])

trace = trace_fold(fold, Pool.from_dict(stored["pool"]), hull, fused)
write_json(snakemake.output.trace, {"label": stored["label"], **trace})

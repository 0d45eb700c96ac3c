"""Take each pool's hull on its training fold, and fuse it by Iterative Boolean Combination."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.documents import write_document, write_json
from rocfront.ibc.algorithm import ibc
from rocfront.ibc.chains import pool_hull
from rocfront.study.data.folds import Folds, by_repeat
from rocfront.study.job import Stopwatch
from rocfront.study.pools import member_scores

folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, snakemake.input.splits)
functions = {"hull": pool_hull, "ibc": ibc}
ensembles = {"hull": [], "ibc": []}
watch = Stopwatch()

for path in snakemake.input.pools:
    label, fold, (scores,) = member_scores(folds, path, "train")
    for fusion, wanted in snakemake.params.fusions.items():
        with watch.timing(fusion):
            forest = functions[fusion](scores, fold.y, **wanted["settings"])
        named = label | {"method": wanted["method"]}
        ensembles[fusion].append({"label": named, "ensemble": forest.to_dict()})

for fusion, records in ensembles.items():
    for path, of_repeat in by_repeat(snakemake.output[fusion], records):
        write_document(path, "ensembles", {"ensembles": of_repeat})
write_json(snakemake.output.seconds, watch.seconds)

"""Copy a data set with its labels in a random order."""

from rocfront.study.job import start_job

start_job(snakemake)

from pathlib import Path

import numpy as np

from rocfront.seeds import derive_seed

with np.load(snakemake.input.data) as stored:
    arrays = dict(stored)

name = Path(snakemake.output.data).parent.name
rng = np.random.default_rng(derive_seed(snakemake.params.seed, dataset=name))
arrays["y"] = rng.permutation(arrays["y"])
np.savez(snakemake.output.data, **arrays)

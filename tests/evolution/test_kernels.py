"""`EvolvedPool` in a pipeline, against the study's own stages."""

import json

import numpy as np
import pandas as pd
import pytest
from estimator_cases import donors
from saved_models import document_of
from sklearn.pipeline import make_pipeline

from rocfront import BooleanCombiner, EvolvedPool
from rocfront.schema.schema import Schema
from rocfront.seeds import derive_seed
from rocfront.study.config import Config
from rocfront.study.runner.job import Job
from rocfront.study.stages import combine, evolve, subspace
from rocfront.study.stages.stored import read_ensembles, read_saved_pool

METHODS = {"tree": "GP", "linear": "L", "subspace": "LRS"}


def small(kind="tree", **parameters):
    return EvolvedPool(kind, **{"population": 8, "generations": 2, "random_state": 0} | parameters)


@pytest.mark.parametrize("kind", METHODS)
def test_the_pipeline_finds_the_studys_pool_and_chains(kind, tmp_path):
    X, y = donors("rules", 120)
    X["town"], y = X["town"].astype("category"), (y == "donated").to_numpy()
    columns, fold = Schema.fit(X), np.arange(len(y)) % 3
    categories = json.dumps(dict(zip(columns.names, columns.categories, strict=True)))
    np.savez(tmp_path / "data.npz", X=columns.transform(X), y=y, columns=categories)
    pd.Series(fold).to_csv(tmp_path / "splits.csv")
    defaults = Config().model_dump()
    evolution = defaults.get(kind, {}).keys() - {"population", "generations"}
    settings = defaults | {"budgets": [(8, 2)], "subspace": {"members": 8}}
    settings["evolution"] = {key: defaults[kind][key] for key in evolution} | {"kind": kind}
    settings["fusion"] = {"method": f"{METHODS[kind]}-IBC", "ibc": defaults["ibc"]}
    pools, ensembles = tmp_path / "pool", tmp_path / "ensembles"
    inputs = {"data": [tmp_path / "data.npz"], "splits": [tmp_path / "splits.csv"]}
    place = {"dataset": "set", "method": METHODS[kind], "fold": "0"}
    job = Job(settings, inputs, {"pools": [pools]}, place)
    (subspace if kind == "subspace" else evolve).run(job)
    combine.run(Job(settings, inputs | {"pools": [pools]}, {"ensembles": [ensembles]}, place))

    seed = derive_seed(0, **job.label(0), **({} if kind == "subspace" else {"population": 8}))
    pipeline = make_pipeline(small(kind, random_state=seed), BooleanCombiner(thresholds=100))
    members, combiner = pipeline.fit(X[fold != 0], y[fold != 0])
    ours, stored = members.pool_.to_dict(), read_saved_pool(pools)[1]
    ours["scaling"]["names"] = None
    assert ours == stored
    chains = document_of(combiner)["state"]
    assert chains == read_ensembles(ensembles)[0]["ensemble"]

"""`EvolvedPool` in a pipeline, against the study's own stages."""

import numpy as np
import pytest
from estimator_cases import donors
from running import read
from saved_models import document_of
from sklearn.pipeline import make_pipeline
from stages import first_fold, fit_pools, write_rows

from rocfront import BooleanCombiner, EvolvedPool
from rocfront.schema.schema import Schema
from rocfront.seeds import derive_seed
from rocfront.study.plan import Plan

METHODS = {"tree": "GP", "linear": "L", "subspace": "LRS"}


def small(kind="tree", **parameters):
    return EvolvedPool(kind, **{"population": 8, "generations": 2, "random_state": 0} | parameters)


@pytest.mark.parametrize("kind", METHODS)
def test_the_pipeline_finds_the_studys_pool_and_chains(kind, tmp_path):
    X, y = donors("rules", 120)
    X["town"], y = X["town"].astype("category"), (y == "donated").to_numpy()
    columns, fold = Schema.fit(X), np.arange(len(y)) % 3
    categories = dict(zip(columns.names, columns.categories, strict=True))
    rows = write_rows(tmp_path, columns.transform(X), y, fold, categories)
    budget = {"members": 8} if kind == "subspace" else {"population": 8, "generations": 2}
    files = fit_pools(Plan({"datasets": ["wdbc"], kind: budget}, print), METHODS[kind], rows, 3)

    label = first_fold(rows).label(METHODS[kind])
    seed = derive_seed(0, **label, **({} if kind == "subspace" else {"population": 8}))
    pipeline = make_pipeline(small(kind, random_state=seed), BooleanCombiner(thresholds=100))
    members, combiner = pipeline.fit(X[fold != 0], y[fold != 0])
    ours, stored = members.pool_.to_dict(), read(files["pools"][0])["pool"]
    ours["scaling"]["names"] = None
    assert ours == stored
    chains = document_of(combiner)["state"]
    assert chains == read(files["ibc"][0])["ensembles"][0]["ensemble"]

"""The pools that the other readings and the two other protocols need, evolved on one fold."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rocfront.documents import Document
from rocfront.seeds import derive_seed
from rocfront.study.data.folds import Fold
from rocfront.study.readings.pools import (
    EVOLUTIONS,
    SPLIT,
    as_scaled_for,
    evolve_variant,
    first_half,
)


def variant_pools(fold: Fold, searches: dict[str, Document], seed: int) -> Iterator[Document]:
    """Yield each other evolution of the methods in `searches`, then GP on half of the rows."""
    for name, (methods, options) in EVOLUTIONS.items():
        for method in methods:
            yield variant_pool(
                name, method, as_scaled_for(name, fold), searches[method], seed, **options
            )
    half_seed = derive_seed(seed, dataset=fold.dataset, fold=fold.number, method=SPLIT)
    half = first_half(fold.y, half_seed, fold.groups)
    halved = replace(fold, train=fold.train[half], y=fold.y[half])
    entry = variant_pool(SPLIT, "GP", halved, searches["GP"], seed)
    yield entry | {"combine_on": np.flatnonzero(~half).tolist()}


def variant_pool(
    variant: str, method: str, fold: Fold, search: Document, seed: int, **options: Any
) -> Document:
    """Evolve a pool from the seed of the study's own, so that only the reading differs."""
    label = fold.label(method)
    own_seed = derive_seed(seed, population=search["population"], **label)
    pool = evolve_variant(fold.train, fold.y, search, own_seed, **options)
    return {"label": label, "variant": variant, "pool": pool.to_dict()}

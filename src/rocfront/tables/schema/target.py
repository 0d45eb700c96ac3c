"""The target column as a Boolean vector, and the group column as codes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.errors import RocfrontError, counted, suggest
from rocfront.tables.grid import Grid, Mask, as_text, distinct, listed, shown
from rocfront.tables.options import Options
from rocfront.tables.schema.categories import key
from rocfront.tables.schema.missing import text_markers, without

_YES = {"1", "yes", "y", "true", "t", "positive", "pos", "+"}
_NO = {"0", "-1", "no", "n", "false", "f", "negative", "neg", "-"}


@dataclass(frozen=True)
class Labels:
    """Which rows are positive, and what the two sides are called."""

    y: Mask
    positive: str
    negative: str
    classes: list[str]


def read_labels(grid: Grid, j: int, positive: object, options: Options) -> Labels:
    """Read column `j` as labels, and drop from `grid` the rows that have none."""
    name, cells = grid.names[j], as_text(grid.columns[j])
    markers = text_markers(cells, options.missing)
    if grid.format in ("ARFF", "KEEL"):
        markers = ("?", "<null>", *(options.missing or ()))
    places, written = distinct(without(cells, [m for m in markers if m != positive]))
    if not len(written):
        raise RocfrontError(f"The target {name!r} is empty. Name another column as `target`.")
    if (unlabelled := places < 0).any():
        grid.warnings.append(
            f"Dropped {counted(unlabelled.sum(), 'row')} without a value of {name!r}, first in "
            f"{grid.where(np.argmax(unlabelled))}."
        )
        grid.take(~unlabelled)
        places = places[~unlabelled]
    words = written.to_pylist()
    merged, keys = pd.factorize(np.array([key(_unquote(word)) for word in words], dtype=object))
    codes = merged[places]
    counts = np.bincount(codes)
    commonest = {merged[i]: words[i] for i in np.argsort(-np.bincount(places), kind="stable")[::-1]}
    classes = [_spelling(keys[code], commonest[code]) for code in range(len(keys))]
    if len(classes) == 1:
        raise RocfrontError(
            f"The target {name!r} has one class only, {shown(classes[0])}. Give rows of both "
            "classes, or name another column as `target`."
        )
    if positive is None:
        chosen = _default(grid, name, keys.tolist(), classes, counts)
    else:
        chosen = _named(name, keys.tolist(), classes, positive)
    others = classes[:chosen] + classes[chosen + 1 :]
    if len(others) > 1:
        sentence = f"{shown(classes[chosen])} stands against the rest: {listed(others, 8)}."
        if len(lone := np.flatnonzero(counts == 1)):
            grid.warnings.append(
                f"The label {shown(classes[lone[0]])} occurs only in "
                f"{grid.where(np.argmax(codes == lone[0]))}. Check that it is no typing error and "
                "that the file is not cut off."
            )
        synonyms = keys[chosen] in _YES and len(_YES.intersection(keys)) > 1
        (grid.warnings if synonyms else grid.notes).append(sentence)
    negative = others[0] if len(others) == 1 else f"not {classes[chosen]}"
    return Labels(codes == chosen, classes[chosen], negative, classes)


def _unquote(word: str) -> str:
    return word[1:-1] if len(word) > 2 and word[0] == word[-1] and word[0] in "'\"" else word


def _spelling(shared: str, commonest: str) -> str:
    return shared if shared.lstrip("-").isdigit() and not commonest.isdigit() else commonest


def _default(
    grid: Grid, name: str, keys: list[str], classes: list[str], counts: NDArray[np.intp]
) -> int:
    if len(keys) > 2:
        common = [classes[i] for i in np.argsort(-counts, kind="stable")]
        raise RocfrontError(
            f"The target {name!r} has {len(keys):,} classes: {listed(common, 8)}. Name one as "
            "`positive` to set it against the rest, or name another column as `target`."
        )
    for chosen in (0, 1):
        if keys[chosen] in _YES and keys[1 - chosen] in _NO:
            return chosen
    chosen = int(np.argmin(counts))
    reason = "the rarer class" if counts[0] != counts[1] else "the first of two equal classes"
    grid.warnings.append(
        f"Took {shown(classes[chosen])}, {reason} in {name!r}, as positive, and "
        f"{shown(classes[1 - chosen])} as negative. Set `positive` to choose."
    )
    return chosen


def _named(name: str, keys: list[str], classes: list[str], positive: object) -> int:
    wanted = key(str(positive))
    if wanted in keys:
        return keys.index(wanted)
    # YAML turns yes and no into Booleans, and a Boolean column may have been saved as 0 and 1.
    for side in (_YES, _NO):
        alike = [i for i, k in enumerate(keys) if k in side]
        boolean = wanted in ("true", "false") or set(keys) == {"true", "false"}
        if boolean and wanted in side and len(alike) == 1:
            return alike[0]
    raise RocfrontError(
        f"The target {name!r} has no label {shown(positive)} for `positive`. "
        f"{suggest(positive, classes[:1000])}"
    )


def read_groups(grid: Grid, j: int, options: Options) -> NDArray[np.int64]:
    """Return each row's group as a code, numbered in order of appearance."""
    cells = as_text(grid.columns[j])
    places, _ = distinct(without(cells, text_markers(cells, options.missing)))
    if (places < 0).any():
        raise RocfrontError(
            f"The group column {grid.names[j]!r} has no value in "
            f"{grid.where(np.argmax(places < 0))}. Give every row its group."
        )
    return places.astype(np.int64)

"""The independent units of a table whose user named no groups.

Rows are one unit if they share an identifier that repeats, or else if they are near-copies. Exact
copies are the subject of `duplicates`.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.base.duplicates import row_hashes
from rocfront.tables.schema.identifiers import is_named_like_identifier, is_named_like_subject
from rocfront.tables.schema.personal_data import personal_categories
from rocfront.tables.schema.source_column import SourceColumn

# An identifier needs this many values if its name marks it, and this many if only the data do.
_MIN_NAMED_UNITS, _MIN_UNITS = 5, 20
# A measurement has more distinct values than this.
_MAX_LEVELS = 10
# The most rows of a unit that no name and no measurement confirms, and of a set of near-copies.
_MAX_UNIT_ROWS = 20
# Intraclass correlations, and the z-score from which that of the label counts.
_SOME, _MOST, _NEARLY_ALL, _SIGNIFICANT = 0.3, 0.5, 0.8, 5
# Near-copies are this many times closer to each other than to any other row.
_GAP = 2.5
# This share of a class must have near-copies. By chance, about 40% of one column's values do.
_MIN_COPIED_SHARE = 0.65
_MIN_MEASUREMENTS, _MAX_MEASUREMENTS = 3, 32
_MAX_ROWS, _PROBED_ROWS = 50_000, 100


class Units(NamedTuple):
    """Rows that are not independent.

    Attributes
    ----------
    groups : ndarray of shape (rows,)
        Each row's unit, numbered from 0.
    identifier : str or None
        The column that names the units, and so is no feature.
    evidence : str
        A clause for the user.
    certain : bool
        False if the identifier could as well be a category that decides the label.
    """

    groups: Counts
    identifier: str | None
    evidence: str
    certain: bool = True


def find_units(
    matrix: Floats,
    sources: Collection[SourceColumn],
    y: Booleans,
    *,
    unused: Mapping[str, Floats] | None = None,
    keep: Collection[str] = (),
    by_name: bool = True,
) -> Units | None:
    """Return the units of encoded rows, or None if nothing but exact copies links any rows.

    `unused` has the codes of columns that are no features, and `keep` the columns that are no
    identifiers. Without `by_name`, a name alone does not make an identifier.
    """
    columns = {name: (codes, True) for name, codes in (unused or {}).items()}
    numbers, of_people = {}, set()
    for source, values in zip(sources, matrix.T, strict=True):
        is_category = source.kind == "category"
        if len(source.categories) >= _MIN_UNITS and (
            personal_categories(source.name, source.categories[:_PROBED_ROWS], is_part=True).all()
        ):
            of_people.add(source.name)
        if is_category or (source.kind == "number" and _is_whole(values)):
            columns[source.name] = values, is_category
        if source.kind == "number" and not _is_named(source.name):
            numbers[source.name] = values
    columns = {name: column for name, column in columns.items() if name not in keep}

    subjects = {
        name: _group_numbers(values)
        for name, (values, _) in columns.items()
        if by_name and is_named_like_subject(name) and _repeats(values, _MIN_NAMED_UNITS)
    }
    if subjects:
        # Visits are nested in patients, so the column with the fewest values keeps both whole.
        name = min(subjects, key=lambda name: subjects[name].max())
        return Units(subjects[name], name, "it is an identifier that repeats")

    # Exact copies agree in every column, which would make any column look like an identifier.
    _, distinct, pattern = np.unique(row_hashes(matrix), return_index=True, return_inverse=True)
    ranks = _ranks(numbers, distinct)
    drawn = np.random.default_rng(0).permutation(len(distinct))[:_MAX_ROWS]
    rows, measurements = distinct[drawn], ranks.iloc[drawn]
    found = []
    for name, (values, is_category) in columns.items():
        if _repeats(values[rows], _MIN_UNITS):
            others = measurements.drop(columns=name, errors="ignore").to_numpy()
            likeness = _likeness(values[rows], y[rows], others)
            is_named = name in of_people or _is_named(name)
            if units := _as_identifier(name, values, is_category, is_named, likeness):
                found.append((units.certain, likeness.label + likeness.measurements, units))
    best = max(found, key=lambda entry: entry[:2])[2] if found else None
    if best is not None and best.identifier is not None:
        return best
    clusters = _near_copies(ranks.to_numpy(), y[distinct])
    return best if clusters is None else Units(clusters[pattern], None, "rows have near-copies")


def identifier_columns(
    matrix: Floats, sources: Collection[SourceColumn], groups: Counts
) -> list[int]:
    """Return the columns that only restate `groups`."""
    count = len(pd.unique(groups))
    return [
        j
        for j, source in enumerate(sources)
        if (source.kind == "category" or _is_named(source.name))
        and len(pd.unique(matrix[:, j])) == count
        and np.array_equal(_group_numbers(matrix[:, j]), pd.factorize(groups)[0])
    ]


class _Likeness(NamedTuple):
    """Intraclass correlations of the rows that share a value of some column.

    `label_beyond_order` and `measurements` leave out what rows with adjacent values share too, as
    the rows of one age or one score do.
    """

    label: float = 0.0
    label_beyond_order: float = 0.0
    measurements: float = 0.0


def _likeness(values: Floats, y: Booleans, ranks: Floats) -> _Likeness:
    """Compare pairs of rows that share a value with random pairs. All is 0 if the labels do not."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    is_same = np.diff(values[order]) == 0
    differs = y[order][1:] != y[order][:-1]
    by_chance = 2 * y.mean() * (1 - y.mean())
    if by_chance * is_same.sum() < _MAX_LEVELS:
        return _Likeness()
    label = 1 - differs[is_same].mean() / by_chance
    if label * np.sqrt(is_same.sum()) < _SIGNIFICANT:
        return _Likeness()
    beyond_order = (differs[~is_same].mean() - differs[is_same].mean()) / by_chance
    squares = np.diff(ranks[order], axis=0) ** 2
    # The ranks have a variance of 1, so a random pair's squared difference has a mean of 2.
    shared = (squares[~is_same].mean(axis=0) - squares[is_same].mean(axis=0)) / 2
    return _Likeness(label, beyond_order, shared.mean() if len(shared) else 0.0)


def _as_identifier(
    name: str, values: Floats, is_category: bool, is_named: bool, likeness: _Likeness
) -> Units | None:
    """Return the units that a column names, if its rows are too alike for those of a category."""
    label, label_beyond_order, measurements = likeness
    if not label:
        return None
    known = values[~np.isnan(values)]
    count = len(pd.unique(known))
    # Another whole number, such as an income, may tell people apart and still be a feature.
    is_code = is_named or is_category or np.ptp(known) < 1.25 * count
    if measurements >= _NEARLY_ALL or (label >= _MOST and measurements >= _SOME and is_code):
        is_identifier = is_code and (is_named or max(label, measurements) >= _NEARLY_ALL)
        evidence = f"rows with the same {name!r} are much alike"
        return Units(_group_numbers(values), name if is_identifier else None, evidence)
    evidence = f"rows with the same {name!r} mostly have the same label"
    if is_named and label >= _MOST:
        return Units(_group_numbers(values), name, evidence)
    is_arbitrary = is_category or label_beyond_order >= _MOST
    if label >= _NEARLY_ALL and is_arbitrary and len(known) <= _MAX_UNIT_ROWS * count:
        return Units(_group_numbers(values), name if is_code else None, evidence, certain=False)
    return None


def _near_copies(ranks: Floats, y: Booleans) -> Counts | None:
    """Return each row's cluster, if most rows of a class lie in small, isolated clusters."""
    from sklearn.neighbors import NearestNeighbors

    if ranks.shape[1] < _MIN_MEASUREMENTS or len(y) <= 2 * _MAX_UNIT_ROWS:
        return None
    index = NearestNeighbors(n_neighbors=_MAX_UNIT_ROWS + 1, algorithm="brute").fit(ranks)

    def copies_of(rows: Counts) -> tuple[Counts, Booleans]:
        """Return each row's neighbours, and which of them come before a gap in the distances."""
        distances, neighbours = index.kneighbors(ranks[rows])
        ratios = distances[:, 2:] / np.maximum(distances[:, 1:-1], 1e-3)
        is_gap = ratios >= _GAP
        before_gap = np.logical_or.accumulate(is_gap[:, ::-1], axis=1)[:, ::-1]
        return neighbours[:, 1:-1], before_gap & (y[neighbours[:, 1:-1]] == y[rows, None])

    rng = np.random.default_rng(0)
    for members in (np.flatnonzero(y), np.flatnonzero(~y)):
        if len(members) < 2 * _MAX_UNIT_ROWS:
            continue
        is_copy = copies_of(rng.permutation(members)[:_PROBED_ROWS])[1]
        if is_copy.any(axis=1).mean() >= _MIN_COPIED_SHARE:
            neighbours, is_copy = copies_of(np.arange(len(y)))
            links = np.nonzero(is_copy)[0], neighbours[is_copy]
            graph = sparse.coo_array((np.ones(is_copy.sum()), links), shape=(len(y), len(y)))
            clusters = connected_components(graph, directed=False)[1].astype(np.int64)
            # A class that is a few tight clusters has subtypes, not copies.
            if len(np.unique(clusters[members])) >= _MAX_LEVELS:
                return clusters
    return None


def _ranks(numbers: Mapping[str, Floats], rows: Counts) -> pd.DataFrame:
    """Return the standardised ranks of the measurements among `numbers`, with 0 where missing."""
    names = [name for name in numbers if len(pd.unique(numbers[name][:_MAX_ROWS])) > _MAX_LEVELS]
    names = names[:: 1 + len(names) // (_MAX_MEASUREMENTS + 1)]
    ranks = pd.DataFrame({name: numbers[name][rows] for name in names}, index=rows).rank()
    return ((ranks - ranks.mean()) / ranks.std()).fillna(0.0)


def _is_named(name: str) -> bool:
    return is_named_like_identifier(name) or is_named_like_subject(name)


def _is_whole(values: Floats) -> bool:
    return not any((np.modf(part)[0] ** 2 > 0).any() for part in (values[:100], values))


def _repeats(values: Floats, least: int) -> bool:
    """Return whether there are at least `least` values, and more than one row in 50 is a repeat."""
    known = values[~np.isnan(values)]
    return least <= len(pd.unique(known)) < 0.98 * len(known)


def _group_numbers(values: Floats) -> Counts:
    """Number the values in order of appearance. A row without a value is a group of one."""
    groups, known = pd.factorize(values)
    groups[groups < 0] = len(known) + np.arange(np.count_nonzero(groups < 0))
    return groups.astype(np.int64)

"""The independent units of a table whose user named no groups.

Rows are one unit if they share an identifier that repeats, or else if they are copies in all but a
few columns, or near-copies. Exact copies are the subject of `duplicates`.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri
from sklearn.neighbors import NearestNeighbors

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import copied_share, is_whole, observations, row_hashes
from rocfront.messages import quote_values
from rocfront.roc.counts import Sample
from rocfront.schema.column import Column
from rocfront.schema.identifiers import (
    is_named_like_identifier,
    is_named_like_subject,
    personal_categories,
)
from rocfront.seeds import stratified_sample

# An identifier needs this many values if its name marks it, and this many if only the data do.
_MIN_NAMED_UNITS, _MIN_UNITS = 5, 10
# With fewer values, or with more rows for each, a column may well be a category.
_MANY_UNITS, _MAX_UNIT_ROWS = 20, 20
# A value in more than this share of the rows, such as an amount of 0, identifies nobody.
_MAX_UNIT_SHARE = 0.2
# Units that only their attributes show need this many rows on average, in each class.
_MIN_UNIT_ROWS = 1.8
# A measurement has more distinct values than this.
_MAX_LEVELS = 10
# Intraclass correlations, and the z-score from which that of the label counts.
_SOME, _MOST, _NEARLY_ALL, _SIGNIFICANT = 0.3, 0.5, 0.8, 5
_MIN_COPIED_SHARE, _COUNTED_ROWS = 0.2, 10
_MAX_ROWS, _MAX_MEASUREMENTS, _MAX_KNOTS = 50_000, 32, 1_000

# Near-copies are small clusters of rows that are far closer to each other than to any other row.
_NEIGHBOURS, _PROBED_ROWS = 50, 200
_MIN_COLUMNS, _MIN_CLASS_ROWS, _MIN_CLUSTERS = 2, 20, 10
# A gap is a ratio of at least this between the distances to two successive neighbours, whose
# probability in a smooth density is below exp(-_SURPRISE).
_GAP, _SURPRISE = 1.25, 6.0
# This share of a class must have a clear gap. Ordinary tables reach about 0.45.
_MIN_NEAR_SHARE, _CLEAR_GAP = 0.6, 1.5
# A large table is screened on a sample first. If every row had a copy, this many would be found.
# The screen asks for a third of the share above, which a table at that share misses once in 3,000.
_PROBED_PAIRS, _MIN_SAMPLE_NEAR_SHARE = 30, _MIN_NEAR_SHARE / 3
# Near-copies differ in their label at most this often, relative to two random rows.
_MAX_DISAGREEMENT = 0.85
# The distance within which rows are tied, and the quantile that is the usual distance of copies.
_TIED, _USUAL = 1e-6, 0.9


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


class _Column(NamedTuple):
    """A column as floats, with the codes of categories. `is_named` marks a likely identifier."""

    name: str
    values: Floats
    is_category: bool
    is_named: bool

    @property
    def is_discrete(self) -> bool:
        return self.is_category or is_whole(self.values)


class _Likeness(NamedTuple):
    """Intraclass correlations of the rows that share a value of some column.

    `label_beyond_order` and `measurements` leave out what rows with adjacent values share too, as
    the rows of one age or one score do. All are 0 unless `label` is significant.
    """

    label: float = 0.0
    label_beyond_order: float = 0.0
    measurements: float = 0.0


def find_units(
    matrix: Floats,
    sources: Collection[Column],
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
    features = [
        _Column(source.name, values, source.kind == "category", _suggests_identifier(source))
        for source, values in zip(sources, matrix.T, strict=True)
        if source.kind in ("category", "number")
    ]
    others = [_Column(name, codes, True, _is_named(name)) for name, codes in (unused or {}).items()]
    columns = [column for column in features + others if column.name not in keep]
    subjects = _named_subjects(columns) if by_name else None
    if subjects is not None:
        return subjects

    # Exact copies agree in every column, which would make any column look like an identifier.
    _, distinct, pattern = np.unique(row_hashes(matrix), return_index=True, return_inverse=True)
    drawn = np.random.default_rng(0).permutation(len(distinct))[:_MAX_ROWS]
    rows = distinct[drawn]
    repeating = [column for column in columns if _repeats(column.values[rows], _MIN_UNITS)]
    measured = _measurements(features if repeating else [], distinct[np.sort(drawn)]).loc[rows]
    likenesses = [
        (column, _likeness(column.values[rows], y[rows], measured, column.name))
        for column in repeating
    ]
    best = _best_identifier(likenesses)
    if best is not None and best.identifier is not None:
        return best
    groups = _numbered_copies(matrix, sources, y)
    if groups is not None:
        return Units(groups, None, "rows are copies under another number")
    if len(distinct) <= _MAX_ROWS or _sample_has_near_copies(features, distinct, y[distinct]):
        clusters = _near_copies(_measurements(features, distinct).to_numpy(), y[distinct])
        if clusters is not None:
            return Units(clusters[pattern], None, "rows have near-copies")
    return best or _shared_attributes(likenesses, rows, y)


def identifier_columns(matrix: Floats, sources: Collection[Column], groups: Counts) -> list[int]:
    """Return the columns that only restate `groups`."""
    count = len(pd.unique(groups))
    return [
        j
        for j, source in enumerate(sources)
        if (source.kind == "category" or _is_named(source.name))
        and len(pd.unique(matrix[:, j])) == count
        and np.array_equal(_group_numbers(matrix[:, j]), pd.factorize(groups)[0])
    ]


def _named_subjects(columns: list[_Column]) -> Units | None:
    """Return the units of a column that is named like a patient's identifier, and repeats."""
    subjects = [
        Units(_group_numbers(column.values), column.name, "it is an identifier that repeats")
        for column in columns
        if is_named_like_subject(column.name)
        and column.is_discrete
        and _repeats(column.values, _MIN_NAMED_UNITS)
    ]
    # Visits are nested in patients, so the column with the fewest values keeps both whole.
    return min(subjects, key=lambda units: units.groups.max(), default=None)


def _likeness(
    values: Floats, y: Booleans, measurements: pd.DataFrame | None = None, name: str = ""
) -> _Likeness:
    """Compare pairs of rows that share a value of the column `name` with other pairs."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    # A few rows of each value count, so that one common category is not taken for many units.
    place = np.arange(len(order)) - np.searchsorted(values[order], values[order])
    order = order[place < _COUNTED_ROWS]
    is_same = values[order][1:] == values[order][:-1]
    differs = y[order][1:] != y[order][:-1]
    by_chance = 2 * y[order].var()
    if by_chance * is_same.sum() < _MAX_LEVELS or is_same.all():
        return _Likeness()
    label = 1 - differs[is_same].mean() / by_chance
    if label * np.sqrt(is_same.sum()) < _SIGNIFICANT:
        return _Likeness()
    beyond_order = (differs[~is_same].mean() - differs[is_same].mean()) / by_chance
    others = pd.DataFrame() if measurements is None else measurements
    others = others.drop(columns=name, errors="ignore")
    if others.empty:
        return _Likeness(label, beyond_order)
    squares = np.diff(others.to_numpy()[order], axis=0) ** 2
    # The measurements have a variance of 1, so a random pair's squared difference has a mean of 2.
    shared = (squares[~is_same].mean() - squares[is_same].mean()) / 2
    return _Likeness(label, beyond_order, shared)


def _best_identifier(likenesses: list[tuple[_Column, _Likeness]]) -> Units | None:
    found = []
    for column, likeness in likenesses:
        units = _as_identifier(column, likeness) if likeness.label and column.is_discrete else None
        if units is not None:
            found.append((units.certain, likeness.label + likeness.measurements, units))
    return max(found, key=lambda entry: entry[:2])[2] if found else None


def _as_identifier(column: _Column, likeness: _Likeness) -> Units | None:
    """Return the units that a column names, if its rows are too alike for those of a category."""
    name, values, is_category, is_named = column
    label, label_beyond_order, measurements = likeness
    groups = _group_numbers(values)
    known = values[~np.isnan(values)]
    sizes = np.unique(known, return_counts=True)[1]
    repeated = sizes[sizes > 1]
    if not is_named and sizes.max() > _MAX_UNIT_SHARE * len(known):
        return None
    # Another whole number, such as an income, may tell people apart and still be a feature.
    is_code = is_named or is_category or np.ptp(known) < 1.25 * len(sizes)
    is_arbitrary = is_named or is_category or label_beyond_order >= _MOST
    are_alike = f"rows with the same {name!r} are much alike"
    same_label = f"rows with the same {name!r} mostly have the same label"
    if len(repeated) < _MANY_UNITS:
        if is_arbitrary and label >= _NEARLY_ALL and measurements >= _MOST:
            return Units(groups, name if is_code else None, are_alike, certain=is_named)
        return None
    least_label = _MOST if is_code else _NEARLY_ALL
    is_alike = label >= least_label and measurements >= _SOME and (is_code or is_arbitrary)
    if is_alike or measurements >= _NEARLY_ALL:
        is_identifier = is_code and (is_named or max(label, measurements) >= _NEARLY_ALL)
        return Units(groups, name if is_identifier else None, are_alike)
    if is_named and label >= _MOST:
        return Units(groups, name, same_label)
    if label >= _NEARLY_ALL and is_arbitrary and repeated.mean() <= _MAX_UNIT_ROWS:
        return Units(groups, name if is_code else None, same_label, certain=False)
    return None


def _numbered_copies(matrix: Floats, sources: Collection[Column], y: Booleans) -> Counts | None:
    """Return the groups of rows that are copies in all but a key, such as the row number."""
    keys = [
        j
        for j, source in enumerate(sources)
        if (source.kind != "number" or is_whole(matrix[:, j]))
        and len(pd.unique(matrix[:, j])) == len(matrix)
    ]
    if not 0 < len(keys) < matrix.shape[1]:
        return None
    _, sample = observations(np.delete(matrix, keys, axis=1), Sample(y))
    return sample.groups if copied_share(sample) >= _MIN_COPIED_SHARE else None


def _shared_attributes(
    likenesses: list[tuple[_Column, _Likeness]], rows: Counts, y: Booleans
) -> Units | None:
    """Return the units of numbers that together tell people apart, as age, height and weight do.

    Rows with equal values of such a number share their label, and rows with adjacent ones do not.
    """
    attributes = [
        column
        for column, likeness in likenesses
        if not column.is_category
        and likeness.label_beyond_order >= _SOME
        and _repeats(column.values, _MANY_UNITS)
    ]
    if not attributes:
        return None
    values = np.column_stack([column.values for column in attributes])
    codes = pd.factorize(row_hashes(values))[0]
    groups = _group_numbers(np.where(np.isnan(values).all(axis=1), np.nan, codes))
    for members in (groups[rows][y[rows]], groups[rows][~y[rows]]):
        if not _MIN_UNIT_ROWS <= len(members) / len(np.unique(members)) <= _MAX_UNIT_ROWS:
            return None
    if _likeness(groups[rows].astype(float), y[rows]).label < _NEARLY_ALL:
        return None
    names = quote_values([column.name for column in attributes])
    return Units(groups, None, f"rows have the same label and the same {names}")


def _sample_has_near_copies(features: list[_Column], rows: Counts, y: Booleans) -> bool:
    """Return False if a sample of these `rows`, with labels `y`, has too few near-copies.

    A row's copy is in the sample as often as any row of its class. So the smaller that share, the
    more rows are probed.
    """
    rng = np.random.default_rng(0)
    drawn = stratified_sample(y, _MAX_ROWS, rng, minority_share=0.5)
    values = _measurements(features, rows[drawn]).to_numpy()
    if values.shape[1] < _MIN_COLUMNS:
        return False
    for label in np.unique(y):
        members = np.flatnonzero(y[drawn] == label)
        sampled_share = len(members) / np.count_nonzero(y == label)
        probed = rng.permutation(members)[: round(_PROBED_PAIRS / sampled_share)]
        if _near_share(values, probed) >= _MIN_SAMPLE_NEAR_SHARE * sampled_share:
            return True
    return False


def _near_share(values: Floats, probed: Counts) -> float:
    """Return the share of the rows `probed` that have a near-copy before a clear gap."""
    index = NearestNeighbors(n_neighbors=_NEIGHBOURS + 1, algorithm="brute").fit(values)
    distances = index.kneighbors(values[probed])[0]
    is_copy = _before_gap(distances, values.shape[1], _CLEAR_GAP)
    # Rows that are tied in a few discrete measurements are no near-copies.
    is_near = is_copy & (distances[:, :-1] > _TIED)
    return float(is_near.any(axis=1).mean())


def _near_copies(values: Floats, y: Booleans) -> Counts | None:
    """Return each row's cluster, if most rows of a class have near-copies that share their label.

    The rows of `values` are distinct, and its columns are standardised.
    """
    if values.shape[1] < _MIN_COLUMNS or len(y) <= 2 * _NEIGHBOURS:
        return None
    # A sample of each class shows whether the search of all rows is worth its time.
    rng = np.random.default_rng(0)
    for members in (np.flatnonzero(y), np.flatnonzero(~y)):
        if len(members) < _MIN_CLASS_ROWS:
            continue
        if _near_share(values, rng.permutation(members)[:_PROBED_ROWS]) < _MIN_NEAR_SHARE:
            continue
        clusters = _clusters(values, y)
        # A class that is a few tight clusters has subtypes, not copies.
        if clusters is not None and len(np.unique(clusters[members])) >= _MIN_CLUSTERS:
            return clusters
        break
    return None


def _clusters(values: Floats, y: Booleans) -> Counts | None:
    """Link the rows that lie before each other's gap, unless their labels are unrelated."""
    index = NearestNeighbors(n_neighbors=_NEIGHBOURS + 1).fit(values)
    distances, neighbours = index.kneighbors(values)
    is_copy = _before_gap(distances, values.shape[1], _GAP)
    links = np.nonzero(is_copy)[0], neighbours[:, :-1][is_copy]
    graph = sparse.csr_array((np.ones(is_copy.sum()), links), shape=(len(y), len(y)))
    mutual = sparse.triu(graph * graph.T, k=1, format="coo")
    by_chance = 2 * y.mean() * (1 - y.mean())
    if not mutual.nnz or np.mean(y[mutual.row] != y[mutual.col]) > _MAX_DISAGREEMENT * by_chance:
        return None
    # Where two clusters are close, there is no gap. Rows at the usual distance of copies join too.
    radius = np.quantile(np.linalg.norm(values[mutual.row] - values[mutual.col], axis=1), _USUAL)
    is_close = distances <= radius
    links = np.nonzero(is_close)[0], neighbours[is_close]
    close = sparse.csr_array((np.ones(is_close.sum()), links), shape=graph.shape)
    clusters = connected_components(mutual + close, directed=False)[1]
    if np.bincount(clusters).max() > _NEIGHBOURS:
        # The clusters ran together in a dense region.
        clusters = connected_components(mutual, directed=False)[1]
    return clusters.astype(np.int64)


def _before_gap(distances: Floats, columns: int, gap: float) -> Booleans:
    """Mark each row itself, and those of its neighbours that come before its clearest gap.

    In a smooth density of d dimensions, d k log(r[k + 1] / r[k]) is standard exponential, where
    r[k] is the distance to the k-th neighbour. The median of all of them estimates d.
    """
    ratios = distances[:, 2:] / np.maximum(distances[:, 1:-1], _TIED)
    steps = np.arange(1, ratios.shape[1] + 1) * np.log(np.maximum(ratios, 1))
    dimension = np.log(2) / max(np.median(steps), np.log(2) / columns)
    is_gap = (ratios >= gap) & (dimension * steps >= _SURPRISE)
    copies = np.where(is_gap.any(axis=1), 1 + (ratios * is_gap).argmax(axis=1), 0)
    return np.arange(distances.shape[1] - 1) <= copies[:, None]


def _measurements(features: list[_Column], rows: Counts) -> pd.DataFrame:
    """Return normal scores of the numbers that have many values, with 0 where one is missing."""
    numbers = [
        column
        for column in features
        if not (column.is_category or column.is_named)
        and len(pd.unique(column.values[:_MAX_ROWS])) > _MAX_LEVELS
    ]
    numbers = numbers[:: 1 + len(numbers) // (_MAX_MEASUREMENTS + 1)]
    return pd.DataFrame({one.name: _normal_scores(one.values[rows]) for one in numbers}, index=rows)


def _normal_scores(values: Floats) -> Floats:
    """Return standardised normal scores, interpolated between those of a sample of the values."""
    known = values[~np.isnan(values)]
    knots, sizes = np.unique(known[:: 1 + len(known) // _MAX_KNOTS], return_counts=True)
    scores = ndtri((np.cumsum(sizes) - sizes / 2) / sizes.sum())
    scores -= np.average(scores, weights=sizes)
    scores /= np.sqrt(np.average(scores**2, weights=sizes)) or 1.0
    return np.nan_to_num(np.interp(values, knots, scores))


def _suggests_identifier(source: Column) -> bool:
    """Return whether a column is named like an identifier, or holds names or contact details."""
    if _is_named(source.name):
        return True
    texts = source.categories[:_MANY_UNITS]
    if len(texts) < _MANY_UNITS:
        return False
    return bool(personal_categories(source.name, texts, is_part=True).all())


def _is_named(name: str) -> bool:
    return is_named_like_identifier(name) or is_named_like_subject(name)


def _repeats(values: Floats, least: int) -> bool:
    """Return whether there are at least `least` values, and more than one row in 50 is a repeat."""
    known = values[~np.isnan(values)]
    return least <= len(pd.unique(known)) < 0.98 * len(known)


def _group_numbers(values: Floats) -> Counts:
    """Number the values in order of appearance. A row without a value is a group of one."""
    groups, known = pd.factorize(values)
    groups[groups < 0] = len(known) + np.arange(np.count_nonzero(groups < 0))
    return groups.astype(np.int64)

"""What `ThresholdClassifier` needs of another library's classifier: its arguments and its scores.

The classifier reads the user's table itself. The *matrix* that the rest of rocfront works on holds
a row's score, and then its fingerprint, by which training rows are recognised.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
import sklearn
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import has_fit_parameter

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.contributions import shapley_values
from rocfront.core.inputs import as_array
from rocfront.core.model import Encoding, FittedModel
from rocfront.core.predictor import contribution_frame
from rocfront.core.profile import MIN_BIN_ROWS, typical_value
from rocfront.errors import RocfrontError
from rocfront.messages import warn_caller
from rocfront.roc.candidates import Candidates
from rocfront.schema.categories import CategoryColumn
from rocfront.schema.column import Column
from rocfront.schema.datetimes import DateColumn
from rocfront.schema.identifiers import personal_categories
from rocfront.schema.numbers import NumberColumn
from rocfront.schema.schema import Schema
from rocfront.threads import ignoring_warnings

SCORE_COLUMN = Schema(("score",), (NumberColumn("score"),), named=False, scores=True)

# The sum of two scores must be finite, for a threshold to lie midway between them.
_LARGEST_SCORE = 1e300
# Fingerprints are compared in single precision, which holds whole numbers up to this.
_HASHES = 1 << 24
_MAX_TYPICAL_ROWS = 5_000

TypicalRow = list[tuple[Any, Any]]
"""The name of each training column, with its cell in a typical negative."""


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdModel(FittedModel):
    """Thresholds on a fitted classifier's score less `offset`. It pickles, but is no JSON."""

    kind = "threshold-classifier"

    estimator: Any
    offset: float = 0.0
    typical: TypicalRow | None = None

    def features(self, X: Any) -> Floats:
        return positive_scores(self.estimator, X, self.encoding.pos_label)[:, None] - self.offset

    def fingerprints(self, matrix: Floats) -> Floats:
        return np.ascontiguousarray(matrix[:, 1:])

    def encode_labelled(self, X: Any, y: Any, choices: Sequence[Any]) -> tuple[Floats, Booleans]:
        scores, labels = super().encode_labelled(X, y, choices)
        return np.hstack([scores, row_fingerprints(X, self.estimator)]), labels

    def scores(self, matrix: Floats) -> Floats:
        return matrix[:, 0]

    def to_state(self) -> dict[str, Any]:
        return {"estimator": self.estimator, "offset": self.offset, "typical": self.typical}

    @classmethod
    def from_state(cls, encoding: Encoding, candidates: Candidates, state: dict[str, Any]) -> Self:
        offset, typical = state.get("offset", 0.0), state.get("typical")
        return cls(encoding, candidates, state["estimator"], offset, typical)

    def table_contributions(self, X: Any) -> pd.DataFrame:
        """Return the contributions of the columns of the user's own table."""
        table = _as_frame(X)
        if table is None or self.typical is None:
            raise RocfrontError(
                "Contributions compare a row's cells with those of a typical negative. Give a data "
                "frame or a dense array of two dimensions, to a model that this release fitted on "
                f"one with at least {2 * MIN_BIN_ROWS} negatives."
            )
        # The estimator checks the table as the user gave it.
        self.features(X)
        names, cells = zip(*self.typical, strict=True)
        positions = np.arange(len(names))
        if table.columns.is_unique and table.columns.isin(names).any():
            # A column transformer takes columns in any order, and needs only those that it uses.
            positions = table.columns.get_indexer(names)
        given = np.flatnonzero(positions >= 0)

        def score(block: slice, coalitions: Booleans) -> Floats:
            rows = np.arange(len(table))[block]
            mixed = table.iloc[np.tile(rows, len(coalitions))].reset_index(drop=True)
            for j, is_member in zip(given, coalitions.T, strict=True):
                column = mixed.iloc[:, positions[j]]
                mixed.isetitem(positions[j], _where(column, is_member.repeat(len(rows)), cells[j]))
            # A warning would be about these mixed rows, and not the user's.
            with ignoring_warnings():
                scores = self.features(mixed if isinstance(X, pd.DataFrame) else mixed.to_numpy())
            return scores.reshape(len(coalitions), len(rows))

        values = np.zeros((len(table), len(names)))
        values[:, given] = shapley_values(score, len(given), table.shape)
        baseline = score(slice(1), np.zeros((1, len(given)), dtype=bool))
        return contribution_frame(values, X, names, baseline.item())

    def explainer(self, choice: Any, limit: int | None) -> NoReturn:
        raise RocfrontError(
            "A ThresholdClassifier does not see inside its estimator, so it gives no reasons. "
            "Call contributions(X) for each column's share of the score."
        )

    def rule(self, choice: Any) -> NoReturn:
        raise RocfrontError(
            "A ThresholdClassifier does not see inside its estimator, so its points have no rule "
            "to export. Deploy it with pickle or joblib. For text, SQL or Python, fit a "
            "BooleanRuleClassifier or a ScorecardClassifier by itself, and take a point of that."
        )


def positive_scores(estimator: Any, X: Any, pos_label: Any) -> Floats:
    """Return a fitted classifier's score of `pos_label`, which is above 0 where it prefers that."""
    if hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(X), dtype=np.float64)
    elif hasattr(estimator, "predict_proba"):
        probabilities = np.asarray(estimator.predict_proba(X), dtype=np.float64)
        scores = np.log(np.maximum(probabilities, np.finfo(np.float64).tiny))
    else:
        return np.where(np.asarray(estimator.predict(X)) == pos_label, 1.0, -1.0)
    if scores.ndim == 2:
        scores = scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]
    if np.isnan(scores).any():
        raise RocfrontError(
            f"{type(estimator).__name__} scores row {np.isnan(scores).argmax():,} as NaN. Make it "
            "give every row a score, for example by imputing missing values."
        )
    sign = 1 if estimator.classes_[1] == pos_label else -1
    return sign * np.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE)


def row_fingerprints(X: Any, estimator: Any) -> Floats:
    """Return numbers that are equal for equal rows of anything that a classifier may take."""
    if sparse.issparse(X):
        return np.asarray(X @ np.random.default_rng(0).normal(size=(X.shape[1], 1)), np.float64)
    names = list(getattr(estimator, "feature_names_in_", []))
    if not isinstance(X, pd.DataFrame):
        table = as_array(X)
        X = pd.DataFrame(table.reshape(len(table), -1)).infer_objects()
    elif names and set(names) <= set(X):
        # A column transformer takes columns in any order, and ignores new ones.
        X = X[names]
    found = np.empty(X.shape)
    for j, (_, column) in enumerate(X.items()):
        if column.dtype.kind in "biuf":
            found[:, j] = column.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            found[:, j] = pd.util.hash_pandas_object(column.astype(str), index=False) % _HASHES
    return found


def described_table(X: Any, fingerprints: Floats) -> tuple[Floats, list[Column]]:
    """Return any table as floats, with dates as days and other cells as codes, and its columns."""
    if not isinstance(X, pd.DataFrame):
        return fingerprints, [NumberColumn(f"x{j}") for j in range(fingerprints.shape[1])]
    table = np.empty(X.shape)
    sources: list[Column] = []
    for j, (name, column) in enumerate(X.items()):
        if column.dtype.kind in "biuf":
            table[:, j] = column.to_numpy(dtype=np.float64, na_value=np.nan)
            sources.append(NumberColumn(str(name)))
        elif column.dtype.kind == "M":
            table[:, j] = (column - column.min()) / pd.Timedelta(days=1)
            sources.append(DateColumn(str(name)))
        else:
            codes, texts = pd.factorize(column.astype(str).where(column.notna()))
            table[:, j] = np.where(codes < 0, np.nan, codes)
            sources.append(CategoryColumn(str(name), categories=tuple(texts)))
    return table, sources


def typical_row(X: Any, negatives: Counts) -> TypicalRow | None:
    """Return a typical one of these rows, or None if they are too few or `X` has no columns."""
    if len(negatives) < 2 * MIN_BIN_ROWS:
        return None
    step = math.ceil(len(negatives) / _MAX_TYPICAL_ROWS)
    table = _as_frame(take(X, negatives[::step], row_count(X) or 0))
    if table is None:
        return None
    return [(name, _typical_cell(str(name), column)) for name, column in table.items()]


def _typical_cell(name: str, column: pd.Series) -> Any:
    """Return about the median, or the commonest cell. Rare or personal text becomes empty."""
    present = column.dropna().infer_objects()
    if len(present) < len(column) / 2:
        return np.nan
    if present.dtype.kind in "iuf":
        return typical_value(present.to_numpy(dtype=np.float64), is_categorical=False)
    if present.dtype.kind in "mM":
        return present.median()
    texts = present.astype(str)
    counts = texts.value_counts()
    commonest = present[texts == counts.index[0]].iloc[0]
    if counts.iloc[0] >= MIN_BIN_ROWS and not personal_categories(name, counts.index)[0]:
        return commonest
    return "" if isinstance(commonest, str) else np.nan


def _as_frame(X: Any) -> pd.DataFrame | None:
    """Return a table as a data frame, and None for sparse rows, documents or images."""
    if isinstance(X, pd.DataFrame):
        return X
    array = as_array(X)
    if array.ndim != 2:
        return None
    return pd.DataFrame(array, columns=[f"x{j}" for j in range(array.shape[1])]).infer_objects()


def _where(column: pd.Series, is_kept: Booleans, other: Any) -> pd.Series:
    """Return `column` with `other` in the rows that are not kept."""
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if is_categorical and pd.notna(other) and other not in column.cat.categories:
        column = column.cat.add_categories([other])
    return column.where(is_kept, other)


def estimator_parameters(
    wrapper: Any, sample_weight: Any, groups: Any, others: dict[str, Any]
) -> dict[str, Any]:
    """Return the keyword arguments for the `fit` of ``wrapper.estimator``."""
    given = {"sample_weight": sample_weight, "groups": groups}
    given = {name: values for name, values in given.items() if values is not None}
    if sklearn.get_config()["enable_metadata_routing"]:
        return dict(process_routing(wrapper, "fit", **given, **others)["estimator"]["fit"])
    if sample_weight is not None and not _keywords(_final(wrapper.estimator), "sample_weight"):
        warn_caller(
            f"{type(_final(wrapper.estimator)).__name__}.fit takes no sample_weight, so the "
            "weights count only in the thresholds and rates."
        )
    return {
        keyword: values
        for name, values in given.items()
        for keyword in _keywords(wrapper.estimator, name)
    } | others


def take(values: Any, rows: Counts, total: int) -> Any:
    """Return `rows` of something that has one entry for each of `total` rows, or else all of it."""
    if row_count(values) != total:
        return values
    return values.tocsr()[rows] if sparse.issparse(values) else _safe_indexing(values, rows)


def row_count(values: Any) -> int | None:
    """Return the length of an array, a table or a list, and None for anything else."""
    if isinstance(values, list | tuple):
        return len(values)
    shape: Any = getattr(values, "shape", ())
    return int(shape[0]) if np.size(shape) else None


def _keywords(estimator: Any, name: str) -> list[str]:
    """Return the keywords under which `estimator` and its steps take `name` without routing."""
    if isinstance(estimator, Pipeline):
        return [f"{key}__{word}" for key, step in estimator.steps for word in _keywords(step, name)]
    if _is_search(estimator):
        return [name] if name == "groups" else _keywords(estimator.estimator, name)
    if hasattr(estimator, "estimators") and name == "sample_weight":
        # Voting and stacking take it among their keyword arguments, for all their members.
        members = [member for _, member in estimator.estimators if member != "drop"]
        return [name] if all(_keywords(member, name) == [name] for member in members) else []
    return [name] if hasattr(estimator, "fit") and has_fit_parameter(estimator, name) else []


def _final(estimator: Any) -> Any:
    """Return the classifier within pipelines and searches."""
    if isinstance(estimator, Pipeline):
        return _final(estimator[-1])
    return _final(estimator.estimator) if _is_search(estimator) else estimator


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions")

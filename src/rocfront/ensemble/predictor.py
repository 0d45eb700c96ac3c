"""Members, rules and forest, compiled for prediction. Members that nothing tests are left out.

A member is *simple* if it depends on one column, and otherwise *joint*. Joint members depend on the
discriminants' sums and on a few *operands*. So once a row is prepared, the cost of its score with
one cell replaced does not grow with the width of the table.

Arrays have one entry per row along their last axis.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rocfront.arrays import Counts, Floats
from rocfront.ensemble.additive_model import AdditiveRuleModel
from rocfront.ensemble.discriminants import BLOCK_ROWS
from rocfront.ensemble.forest import Forest, ForestVoter, vote_log_odds
from rocfront.ensemble.formulas import Program
from rocfront.ensemble.members import Members
from rocfront.ensemble.rule_tables import RuleTables
from rocfront.ensemble.target_encoding import encoded
from rocfront.ensemble.thresholds import Bytes, Thresholds
from rocfront.evolution.members import TreeScorers

_MAX_BLOCK_ROWS, _MAX_BLOCK_CELLS = 1024, 1 << 20


class _Rows(NamedTuple):
    """All that is computed from single columns: the simple members' bins, and others' inputs."""

    bins: Bytes
    operands: Floats
    scaled: Floats


class EnsemblePredictor:
    """Gives log-odds. It never changes, so threads can share it."""

    def __init__(self, members: Members, rules: AdditiveRuleModel, forest: Forest) -> None:
        self._members, self._forest_weight, n_splits = members, forest.weight, len(rules.member)
        self._thresholds = tests = Thresholds(
            np.append(rules.member, forest.tested), np.append(rules.threshold, forest.threshold)
        )
        self._tables = RuleTables(rules, tests.source[:n_splits], tests.cut[:n_splits])
        self._voter = None
        if len(forest.sizes):
            self._voter = ForestVoter(forest, tests.source[n_splits:], tests.cut[n_splits:])
        used, positions = np.unique(tests.members, return_inverse=True)
        sizes = [len(members.preprocessor), len(members.target_encodings)]
        sizes += [len(members.discriminants), *(len(chosen) for _, chosen in members.trees)]
        starts = np.cumsum([0, *sizes, len(members.crosses)])
        parts = np.split(used, np.searchsorted(used, starts[1:]))
        self._features, encodings, self._discriminants, *trees, crosses, formulas = (
            part - start for part, start in zip(parts, starts, strict=True)
        )
        self._encodings = [members.target_encodings[index] for index in encodings]
        self._crosses = [members.crosses[index] for index in crosses]
        self._program = Program.of([members.formulas[index] for index in formulas])

        simple = np.array(members.preprocessor.columns(), dtype=np.int64)[self._features].tolist()
        simple += [j for j, _ in self._encodings]
        is_simple = positions < len(simple)
        self._simple, self._joint = positions[is_simple], positions[~is_simple] - len(simple)

        crossed = {j for cross in self._crosses for j in cross.columns}
        self._raw = np.array(sorted({*self._program.columns.tolist(), *crossed}), dtype=np.int64)
        self._leaves = np.searchsorted(self._raw, self._program.columns)
        self._crosses = [
            cross._replace(columns=np.searchsorted(self._raw, cross.columns).tolist())
            for cross in self._crosses
        ]
        scaled, operands = members.preprocessor.scaled_sources, self._raw
        self._trees = []
        for (pool, chosen), tested in zip(members.trees, trees, strict=True):
            scorers = TreeScorers.from_dict(pool.to_dict(), len(scaled))
            inputs = np.unique(scorers.codes[scorers.codes >= 0])
            renumbered = len(operands) + np.searchsorted(inputs, scorers.codes)
            scorers = replace(scorers, codes=np.where(scorers.codes < 0, scorers.codes, renumbered))
            self._trees.append((pool.scaling, inputs, scorers, chosen[tested]))
            operands = np.append(operands, scaled[inputs])
        # The column behind each entry of the fields of `_Rows`.
        self._sources = np.array(simple, dtype=np.int64)[self._simple], operands, scaled

    @classmethod
    def from_dict(cls, state: dict[str, Any], n_columns: int) -> "EnsemblePredictor":
        """Return the predictor of a saved ensemble."""
        members = Members.from_dict(state["members"])
        n_members = members.scores(np.full((1, n_columns), np.nan)).shape[1]
        rules = AdditiveRuleModel.from_dict(state["votes"], n_members)
        forest = Forest.from_dict(state["forest"], n_members) if "forest" in state else Forest()
        return cls(members, rules, forest)

    def permutation_importances(self, rows: Floats) -> list[float]:
        """Return the mean absolute change in probability of `rows` when a column is permuted."""
        rng = np.random.default_rng(0)
        permuted = np.column_stack([rng.permutation(column) for column in rows.T])
        count = min(len(rows), max(64, 500_000 // rows.shape[1]))
        kept = np.arange(count) * len(rows) // count
        before = expit(self.log_odds(rows[kept]))[:, None]
        after = expit(self.log_odds_replacing(rows[kept], permuted[kept]))
        return np.abs(after - before).mean(axis=0).tolist()

    def log_odds(self, matrix: Floats) -> Floats:
        """Return each row's log-odds."""
        blocks = _MAX_BLOCK_CELLS // (BLOCK_ROWS * len(self._members.preprocessor) + 1)
        step = min(_MAX_BLOCK_ROWS, BLOCK_ROWS * max(blocks, 1))
        log_odds = np.empty(len(matrix))
        for start in range(0, len(matrix), step):
            bins, operands, scaled = self._prepare(matrix[start : start + step])
            discriminants = self._members.discriminant_scorer.scores(scaled)
            log_odds[start : start + step] = self._finish(bins, operands, discriminants)
        return log_odds

    def log_odds_replacing(self, matrix: Floats, others: Floats) -> Floats:
        """Return, for each cell, its row's log-odds if that cell alone comes from `others`."""
        scorer, log_odds = self._members.discriminant_scorer, np.empty(matrix.shape)
        for start in range(0, len(matrix), BLOCK_ROWS):
            block = log_odds[start : start + BLOCK_ROWS]
            old, new = (self._prepare(one[start : start + BLOCK_ROWS]) for one in (matrix, others))
            sums, step = scorer.sums(old.scaled), _MAX_BLOCK_ROWS // 2 // len(block)
            for first in range(0, matrix.shape[1], step):
                copies = min(step, matrix.shape[1] - first)
                simple, operand, scaled = (_among(one, first, copies) for one in self._sources)
                changed = scorer.changed_sums(sums, old.scaled, new.scaled, *scaled, copies)
                found = self._finish(
                    _changed(old.bins, new.bins, *simple, copies),
                    _changed(old.operands, new.operands, *operand, copies),
                    scorer.from_sums(changed),
                )
                block[:, first : first + copies] = found.reshape(copies, -1).T
        return log_odds

    def _prepare(self, matrix: Floats) -> _Rows:
        preprocessor, columns = self._members.preprocessor, np.array(matrix.T, float, order="C")
        scaled = preprocessor.scale(columns)
        simple = [preprocessor.features(columns, self._features)]
        simple += [encoded(means, columns[j]) for j, means in self._encodings]
        operands = [columns[self._raw]]
        operands += [scaling.transform(scaled[0].T).T[at] for scaling, at, *_ in self._trees]
        bins = self._thresholds.bins(_stacked(simple), self._simple)
        return _Rows(bins, _stacked(operands), scaled)

    def _finish(self, bins: Bytes, operands: Floats, discriminants: Floats) -> Floats:
        joint = [discriminants[self._discriminants]]
        for *_, scorers, chosen in self._trees:
            joint.append(np.empty((len(chosen), operands.shape[1])))
            scorers.score(operands, chosen, joint[-1])
        joint += [cross.scores(operands.T) for cross in self._crosses]
        joint.append(self._program.run(operands[self._leaves]))
        bins = np.vstack([bins, self._thresholds.bins(_stacked(joint), self._joint, len(bins))])
        log_odds = self._tables.log_odds(bins)
        if self._voter is not None:
            log_odds += self._forest_weight * vote_log_odds(self._voter.probabilities(bins))
        return log_odds


def _stacked(parts: list[Floats]) -> Floats:
    return np.ascontiguousarray(np.vstack(parts))


def _among(sources: Counts, first: int, count: int) -> tuple[Counts, Counts]:
    """Return the entries whose source is one of `count` columns from `first` on, and which one."""
    entries = np.flatnonzero((sources >= first) & (sources < first + count))
    return entries, sources[entries] - first


def _changed(
    old: NDArray[Any], new: NDArray[Any], entries: Counts, copy: Counts, copies: int
) -> NDArray[Any]:
    """Return `copies` of the rows `old`, where ``copy[k]`` has ``entries[k]`` from `new`."""
    changed = np.repeat(old[:, None], copies, axis=1)
    changed[entries, copy] = new[entries]
    return changed.reshape(len(old), copies * old.shape[1])

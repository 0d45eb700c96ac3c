"""The first ``rocfront fit`` on a machine: a notice, and a second process that compiles too.

numba compiles one kernel at a time, when it is first called. So while the command compiles the
kernels that its model needs first, another process calls the later ones on a tiny table. The
command then finds those in the cache. It never waits for that process, and compiles whatever is not
there yet.
"""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from rocfront.cli.terminal import print_message
from rocfront.compiled import COMPILING, on_first_compilation
from rocfront.core.duplicates import TrainingSet
from rocfront.ensemble.discriminants import Discriminant, DiscriminantScorer
from rocfront.ensemble.formulas import evolve_formulas
from rocfront.ensemble.weighted_rules import AdditiveRuleModel, RuleTables, Thresholds
from rocfront.roc.counts import Sample
from rocfront.rule_search.columns import BinnedTable, Domain
from rocfront.rule_search.formulas import FIELDS
from rocfront.rule_search.soft_labels import soft_label
from rocfront.rule_search.variants import count_rows

_ROWS, _COLUMNS = 50, 2


@contextmanager
def compiling_in_parallel(model: str) -> Iterator[None]:
    """If the block has to compile, say so, and let a spare core compile for `model` meanwhile."""
    from joblib import cpu_count

    def start() -> None:
        print_message(COMPILING)
        # numba creates so many objects that collecting them takes a tenth of its time. Later
        # collections, and the one at exit, skip those that are frozen.
        gc.disable()
        cleanup.callback(gc.enable)
        cleanup.callback(gc.freeze)
        if model in LATE_KERNELS and cpu_count() > 1:
            # -P keeps the user's folder off the module search path.
            command = [sys.executable, "-P", "-m", __name__, model]
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
            cleanup.callback(process.wait)
            cleanup.callback(process.kill)

    with ExitStack() as cleanup, on_first_compilation(start):
        yield


def _call_rule_kernels() -> None:
    """Call the kernels that follow the beam search."""
    rng = np.random.default_rng(0)
    training = TrainingSet(rng.random((_ROWS, _COLUMNS)), Sample(rng.random(_ROWS) < 0.5))
    binned = BinnedTable.fit(training, [Domain()] * _COLUMNS)
    formulas = np.zeros((1, 1, FIELDS), np.int64)
    count_rows(binned.indices, np.ones((1, _ROWS), np.int64), formulas, np.ones(1, np.int64))
    soft_label(binned, training, rng)


def _call_ensemble_kernels() -> None:
    """Call the kernels that evolve formulas, and those that score rows."""
    rng = np.random.default_rng(0)
    matrix = rng.random((_ROWS, _COLUMNS))
    evolve_formulas(matrix, list(range(_COLUMNS)), np.arange(_ROWS), rng.random(_ROWS), rng)

    first = np.zeros(1, np.int64)
    scaled = rng.random((2, _COLUMNS, _ROWS))
    scorer = DiscriminantScorer([Discriminant(0, None, np.ones(_COLUMNS), 0.0)], scaled)
    scores = scorer.scores(scaled)
    scorer.changed_sums(scorer.sums(scaled), scaled, scaled, first, first, 1)

    rules = AdditiveRuleModel(0.0, first + 1, first, np.zeros(1), np.ones(1, bool), np.ones(1))
    thresholds = Thresholds(rules.member, rules.threshold)
    RuleTables(rules, thresholds.source, thresholds.cut).log_odds(thresholds.bins(scores, first))


LATE_KERNELS = {"rule": _call_rule_kernels, "ensemble": _call_ensemble_kernels}
"""The other models have too few kernels to gain from a second process."""

if __name__ == "__main__":
    LATE_KERNELS[sys.argv[1]]()

"""Finding the columns that have gone blank in rows to predict, as when a data feed is down."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from rocfront.core.encoding import Encoding

# The critical value of the G-test at a level of about 0.0001.
_CRITICAL_G = 15
# To be named, a column has this many blanks, and has lost this share of its usual values.
_MIN_BLANKS, _MIN_LOST = 3, 0.1
# To be an outage, it has this many, has lost this share, and that is this share of the rows.
_OUTAGE_BLANKS, _OUTAGE_LOST, _OUTAGE_RISE = 20, 0.5, 0.2


class BlankColumn(NamedTuple):
    """A column that is blank more often than in training.

    Attributes
    ----------
    name : str
    blanks, rows : int
    share_before : float or None
        The share of blanks in training, if the model knows it.
    is_outage : bool
        Whether most of its values are gone, in more than a small batch.
    """

    name: str
    blanks: int
    rows: int
    share_before: float | None
    is_outage: bool

    def describe(self) -> str:
        """Return a sentence with the counts."""
        text = f"Column {self.name!r} is blank in {self.blanks:,} of {self.rows:,} rows"
        if self.share_before is not None:
            text += f", against {self.share_before:.1%} in training"
        return f"{text}, and the decisions depend on it."


def blank_columns(encoding: Encoding, blanks: Mapping[int, int], rows: int) -> list[BlankColumn]:
    """Return the columns whose number of `blanks` among `rows` training does not explain.

    A model without a profile names only those that are wholly blank.
    """
    found = []
    for j, count in blanks.items():
        if count < _MIN_BLANKS:
            continue
        name = str(encoding.columns.names[j])
        if encoding.profile is None:
            if count == rows:
                found.append(BlankColumn(name, count, rows, None, False))
            continue
        before, earlier_rows = (
            encoding.profile[j].missing,
            encoding.profile[j].histogram.effective_rows,
        )
        rise = count / rows - before
        if rise <= _MIN_LOST * (1 - before):
            continue
        if _g_statistic(count, rows, before * earlier_rows, earlier_rows) > _CRITICAL_G:
            is_large = rise >= max(_OUTAGE_LOST * (1 - before), _OUTAGE_RISE)
            found.append(
                BlankColumn(name, count, rows, before, is_large and count >= _OUTAGE_BLANKS)
            )
    return found


def _g_statistic(count: float, rows: float, other_count: float, other_rows: float) -> float:
    """Return the likelihood-ratio statistic of two shares being equal."""

    def log_likelihood(events: float, trials: float) -> float:
        return sum(k * math.log(k / trials) for k in (events, trials - events) if k > 0)

    apart = log_likelihood(count, rows) + log_likelihood(other_count, other_rows)
    return 2 * (apart - log_likelihood(count + other_count, rows + other_rows))

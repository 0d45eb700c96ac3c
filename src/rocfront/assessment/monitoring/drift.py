"""Which columns are no longer distributed as they were, by the population stability index (PSI).

The PSI of two samples from one distribution is about (1/n + 1/m) times a chi-squared variable with
one degree of freedom fewer than there are bins. That gives the floor below which it is noise.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from rocfront.arrays import Floats
from rocfront.assessment.monitoring.new_rows import NewRows
from rocfront.base.profile import Histogram, Profile
from rocfront.tables.parsing.categories import UNSEEN
from rocfront.tables.schema.columns import Columns

MIN_PSI = 0.1
"""The conventional size of a shift that is worth a look."""

# The chance that noise lifts any column above its floor.
_SIGNIFICANCE = 0.01


class ColumnDrift(NamedTuple):
    """How one column differs from the rows that the point was chosen on.

    Attributes
    ----------
    name : str
    used : bool
        Whether the point's decisions depend on it.
    missing_before : float
        The share of missing values then.
    absent : bool
        Whether the file lacks it. The numbers below are then None.
    psi : float or None
        The population stability index, in which missing values are a bin of their own.
    noise_floor : float or None
        The PSI that sampling alone can reach.
    missing : float or None
        The share of missing values now. In a column that is not used, invalid cells count too.
    unseen : float or None
        The share of categories that training lacked. None for a quantity.
    drifted : bool
        Whether the PSI is above its floor, and by `MIN_PSI` above what sampling gives on average.
    """

    name: str
    used: bool
    missing_before: float
    absent: bool = True
    psi: float | None = None
    noise_floor: float | None = None
    missing: float | None = None
    unseen: float | None = None
    drifted: bool = False


def measure_drift(
    profile: Profile, columns: Columns, used: Collection[int], rows: NewRows
) -> list[ColumnDrift]:
    """Compare every column. The `used` ones come first, then the drifted ones, then the largest."""
    found, weights = [], rows.sample.weights
    for j, (name, reference) in enumerate(zip(columns.names, profile, strict=True)):
        column = ColumnDrift(str(name), j in used, float(reference.histogram.shares[-1]))
        if j not in rows.absent:
            values: Floats = np.ascontiguousarray(rows.matrix[:, j])
            now = reference.count(values, weights, rows.sample.groups)
            psi, mean, floor = stability(reference.histogram, now, _SIGNIFICANCE / len(profile))
            unseen = float(np.average(values == UNSEEN, weights=weights))
            column = column._replace(
                absent=False,
                psi=psi,
                noise_floor=floor,
                missing=float(now.shares[-1]),
                # A rule keeps no category of a column of free text that it does not test.
                unseen=unseen if columns.categories[j] else None,
                drifted=psi > max(floor, mean + MIN_PSI),
            )
        found.append(column)
    return sorted(found, key=lambda c: (not c.used, not c.drifted, -(c.psi or 0)))


def stability(before: Histogram, now: Histogram, significance: float) -> tuple[float, float, float]:
    """Return the PSI, and its mean and its critical value if nothing has changed."""
    filled = (before.shares > 0) | (now.shares > 0)
    if (freedom := int(filled.sum()) - 1) < 1:
        return 0.0, 0.0, 0.0
    scale = 1 / before.effective_rows + 1 / now.effective_rows
    # Both get the same share added, about half a row of the smaller sample. So an empty bin has
    # a logarithm, and equal histograms have a PSI of 0 whatever their sizes.
    p, q = (histogram.shares[filled] for histogram in (before, now))
    psi = float((q - p) @ np.log((q + scale / 2) / (p + scale / 2)))
    return psi, freedom * scale, float(chdtri(freedom, significance)) * scale

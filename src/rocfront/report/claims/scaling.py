"""The quantity that tests the claims about cost."""

import numpy as np
import pandas as pd

from rocfront.arrays import Floats


def exponents(rows: list[dict[str, str]], work: str) -> Floats:
    """Return each replicate's slope of log time against log size, for one kind of work."""
    timings = pd.DataFrame(rows).astype({"size": float, "seconds": float})
    logs = timings[timings["work"] == work].groupby("replicate")[["size", "seconds"]]
    return logs.apply(lambda t: np.log(t).cov().iloc[0, 1] / np.log(t["size"]).var()).to_numpy()

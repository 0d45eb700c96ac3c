"""The analysis of complexity measures, on sets whose measures are planted."""

import numpy as np

from rocfront.report.evolved import Evolved, sentences


def test_planted_measures_get_their_verdicts():
    rng = np.random.default_rng(0)
    groups = [("strict", "rbf_svm", "linear_svm"), ("strict", "linear_svm", "rbf_svm")]
    groups += [(protocol, "rbf_svm", "linear_svm") for protocol in ("fixed", "unevolved")]
    sets = []
    for protocol, favoured, rival in groups:
        evolved = protocol == "strict"
        for replicate in range(20):
            measures = {
                "sees": rng.normal(5 * (evolved and favoured == "rbf_svm")),
                "shifts": rng.normal(5 * evolved),
                "wild": (-1) ** replicate * (30 if evolved else 1),
                "same": 0.05,
            }
            scores = dict(zip(["gap", "gap_seen"], rng.normal(0.3, 0.01, 2), strict=True))
            label = {"protocol": protocol, "favoured": favoured, "rival": rival}
            sets.append(label | scores | {"complexity": {"lorena": measures}})
    evolved = Evolved(sets, ["linear_svm", "rbf_svm"])
    contrasts = evolved.contrasts()
    verdicts = contrasts.query("against == 'reverse'").set_index("measure").verdict.to_dict()
    assert verdicts == {
        "sees": "differs",
        "shifts": "blind",
        "wild": "unsettled",
        "same": "constant",
    }
    assert set(contrasts.query("against == 'unevolved' and measure == 'shifts'").verdict) == {
        "differs"
    }
    answer = sentences(evolved, contrasts)["answer"]
    assert "1 of 1 pair of classifiers by sees (lorena)" in answer
    assert "Blind for every pair: shifts (lorena)" in answer

"""Every table of a study, and every number that its pages quote."""

import csv
import re
from pathlib import Path

import pandas as pd

from rocfront.documents import Document
from rocfront.escaping import csv_text
from rocfront.report.comparison import budgets, cost
from rocfront.report.comparison import tables as comparisons
from rocfront.report.comparison.ranking import Ranking
from rocfront.report.contents import TABLES, table_path
from rocfront.report.evolved import measures as complexity
from rocfront.report.evolved import searches
from rocfront.report.evolved.sets import Evolved
from rocfront.report.latex import latex_table
from rocfront.report.replication import tables as paper
from rocfront.report.replication import verdicts
from rocfront.report.replication.claims import claim_groups
from rocfront.report.replication.readings import ScoredReadings, merged
from rocfront.report.replication.successors import successors
from rocfront.report.results import Results
from rocfront.report.table import Table
from rocfront.roc.intervals import CONFIDENCE
from rocfront.study.home import PUBLISHED_VALUES, TIMINGS
from rocfront.study.measures import FAIR, MEASURES, PARTIAL, PARTIAL_LIMIT
from rocfront.study.methods import CONTROL, METHODS

_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_BUDGETS = {
    "linear": ["population", "generations"],
    "tree": ["population", "generations"],
    "subspace": ["members"],
    "ibc": ["thresholds"],
}

Tables = dict[str, Table | pd.DataFrame]
"""A page shows a `Table`. A data frame, which has a row per fold or the like, is only a file."""


def summarise(
    study: Document,
    *,
    measures: Document,
    facts: list[Document],
    sources: dict[str, Document],
    environments: list[Document],
    logbook: list[Document],
    readings: list[Document],
    evolved_sets: list[Document],
    seconds: dict[tuple[str, ...], Document],
) -> tuple[Document, dict[str, str]]:
    """Return what the pages say, and the text of each table's files by their paths beside those."""
    facts = [_shareable(fact) for fact in facts]
    meanings = {
        fact["dataset"]: {"meaning": fact["meaning"]} for fact in facts if "meaning" in fact
    }
    libraries = {name: version for one in environments for name, version in one["versions"].items()}
    study = study | {
        "entries": {name: meanings.get(name, {}) | one for name, one in study["entries"].items()},
        "versions": study["versions"] | dict(sorted(libraries.items())),
        "published": _rows(PUBLISHED_VALUES),
        "scaling": _rows(TIMINGS),
    }
    tried = merged(readings)
    results = Results(measures | {"variants": tried["variants"]}, study)

    summary: Document = _about_the_run(results) | {"facts": facts, "sources": sources}
    summary["rules"] = [one for one in measures["rules"] if one["repeat"] == one["fold"] == 0]
    tables: Tables = {"logbook": pd.DataFrame(logbook)}
    for quoted, made in (
        _comparison(results, facts, seconds),
        _replication(results, tried),
        _evolved(evolved_sets, study["contenders"]),
    ):
        summary |= quoted
        tables |= made

    summary["tables"] = {}
    files = {}
    for name, table in tables.items():
        if isinstance(table, Table) and table.rows:
            shown = table.shown()
            summary["tables"][name] = shown
            files[table_path(name, "csv")] = table.csv()
            files[table_path(name, "tex")] = latex_table(shown, TABLES[name])
        elif isinstance(table, pd.DataFrame) and len(table):
            files[table_path(name, "csv")] = _csv(table)
    return summary | {"files": sorted(files)}, files


def _about_the_run(results: Results) -> Document:
    study = results.study
    config, defaults = study["config"], study["defaults"]
    reduced = [
        {"key": f"{section}.{key}", "value": config[section][key], "paper": defaults[section][key]}
        for section, keys in _BUDGETS.items()
        for key in keys
        if config[section][key] < defaults[section][key]
    ]
    absent = [name for name in results.in_paper if name not in results.compared]
    return {
        "study": study,
        "datasets": results.datasets,
        "paper_datasets": results.paper_datasets,
        "compared": [results.title(name) for name in results.compared],
        "absent": [results.title(name) for name in absent],
        "left_out": [
            results.title(name)
            for name in absent
            if name not in study["entries"] and name != "pima"
        ],
        "bounded": [results.title(name) for name in results.datasets if name in results.bounded],
        "reduced": reduced,
        "methods": {name: one["about"] for name, one in results.described.items()},
        "is_replication": results.is_replication,
        "has_many": results.has_many,
        "has_default_methods": results.methods == list(METHODS),
        "has_points": any(one["kind"] != "model" for one in results.described.values()),
        "measures": {
            name: {"label": one.label, "meaning": one.meaning, "optimistic": one.optimistic}
            for name, one in MEASURES.items()
        },
        "partial_limit": PARTIAL_LIMIT,
        "confidence": CONFIDENCE,
    }


def _comparison(
    results: Results, facts: list[Document], seconds: dict[tuple[str, ...], Document]
) -> tuple[Document, Tables]:
    ranking = Ranking(results, FAIR)
    rates = budgets.by_dataset(results.budgets)
    times = cost.fit_seconds(seconds, results)
    is_test = results.rows["measure"].isin([*MEASURES, *PARTIAL])
    quoted = {
        "ranking": ranking.summary(),
        "partial_ranking": Ranking(results, "partial_auc_vote").summary(),
        "seconds": cost.typical_seconds(times),
        "unmeasured_budgets": budgets.unmeasured(rates),
        "min_false_alarms": budgets.MIN_FALSE_ALARMS,
        "large": comparisons.LARGE,
    }
    tables: Tables = {
        "data": comparisons.data_table(results, facts),
        "held_out": comparisons.held_out_table(results, "auc"),
        "partial": comparisons.held_out_table(results, "partial_auc"),
        "ranking": comparisons.held_out_table(results, FAIR),
        "ranking_partial": comparisons.held_out_table(results, "partial_auc_vote"),
        "overfitting": comparisons.overfitting_table(results),
        **comparisons.difference_tables(results),
        **comparisons.ranking_tables(ranking),
        **comparisons.question_tables(results, {fact["dataset"]: fact["rows"] for fact in facts}),
        "budgets": budgets.budget_table(results, rates),
        "deployed": comparisons.deployed_table(results, rates),
        "known": paper.known_auc_table(results),
        "fit_times": cost.time_table(times, ranking.summary()),
        "timings": times,
        "auc": results.rows[is_test],
        "training": results.rows[~is_test],
        "control": results.control,
        "sweep": results.sweep,
        "variants": results.variants,
        "budget_counts": results.budgets,
        "budgets_by_dataset": rates,
        "predictions": results.predictions.round(6),
    }
    if len(results.predictions):
        tables["prediction_means"] = budgets.prediction_table(results)
    if len(results.control):
        tables["shuffled"] = paper.control_table(results)
    return quoted, tables


def _replication(results: Results, tried: Document) -> tuple[Document, Tables]:
    if not results.compared:
        return {"readings": None}, {}
    groups = claim_groups(results)
    claims = verdicts.evaluate_claims(groups)
    baselines = paper.baselines(results)
    confirmed, successors_table = successors()
    quoted = {
        "claims": {claim["key"]: claim for claim in claims if claim["key"]},
        "claim_count": len(claims),
        "claim_confidence": verdicts.corrected_confidence(groups),
        "margin": verdicts.MARGIN,
        "baselines": baselines,
        "successors": confirmed,
        "shuffled": {
            measure: results.mean([CONTROL], "GP", measure)
            for measure in MEASURES
            if results.has(CONTROL, "GP", measure)
        },
        "readings": None,
    }
    tables: Tables = {
        "findings": verdicts.findings_table(claims),
        "claims": verdicts.claims_table(claims),
        "selection": paper.selection_table(results),
        "baselines": paper.baselines_table(baselines),
        "successors": successors_table,
        **paper.side_by_side(results),
        **paper.by_measure(results),
    }
    if tried["values"]:
        scored = ScoredReadings(tried, results)
        quoted["readings"] = scored.summary()
        tables |= {"readings": scored.scores(), "closest_readings": scored.closest_table()}
    return quoted, tables


def _evolved(sets: list[Document], contenders: Document) -> tuple[Document, Tables]:
    if not sets:
        return {"evolved": None}, {}
    evolved = Evolved(sets, contenders)
    contrasts = evolved.contrasts()
    quoted = searches.summary(evolved) | {"complexity": complexity.summary(evolved, contrasts)}
    tables: Tables = {
        "raway_figure1": searches.example_table(evolved),
        "protocols": searches.protocol_table(evolved),
        "gaps": searches.gap_table(evolved),
        "proposals": searches.proposal_table(evolved),
        "own_errors": complexity.own_error_table(evolved),
        "sensitivity": complexity.sensitivity_table(contrasts),
        "complexity": contrasts,
    }
    return {"evolved": quoted}, tables


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def _shareable(facts: Document) -> Document:
    """Blank what the reader's remarks quote, other than columns and labels.

    They may cite a title line or a cell of a private file, and the report is made to be shared.
    """
    if "read" in facts:
        read = facts["read"]
        names = [column["name"] for column in read["columns"] + read["dropped"]]
        for key in ("notes", "warnings"):
            read[key] = [
                _unquoted(text, [*names, read["target"], read["positive"], read["negative"]])
                for text in read[key]
            ]
        for column in read["dropped"]:
            column["why"] = _unquoted(column["why"], names)
    return facts


def _unquoted(text: str, allowed: list[str]) -> str:
    known = set(map(repr, allowed))
    return _QUOTED.sub(lambda found: found[0] if found[0] in known else "'…'", text)


def _csv(rows: pd.DataFrame) -> str:
    return csv_text(list(rows.columns), rows.astype(object).fillna("").itertuples(index=False))

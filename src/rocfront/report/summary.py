"""The stage that writes every table as CSV, and the summary that the page renders."""

import csv
import re
from pathlib import Path

import pandas as pd

from rocfront.documents import Document, read_json, write_json
from rocfront.escaping import csv_text
from rocfront.report import tables
from rocfront.report.beyond import beyond_tables, first_rules
from rocfront.report.claims.statements import claim_groups
from rocfront.report.claims.testing import claims_table, corrected_confidence, evaluate_claims
from rocfront.report.claims.verdicts import MARGIN
from rocfront.report.comparison import budgets, sentences
from rocfront.report.comparison.questions import LARGE, question_tables
from rocfront.report.comparison.ranking import Ranking
from rocfront.report.comparison.tables import ranking_tables
from rocfront.report.evolved import section as evolved
from rocfront.report.evolved.sets import Evolved
from rocfront.report.findings import findings, notices, omissions
from rocfront.report.paper_tables import by_measure, side_by_side
from rocfront.report.readings import ScoredReadings, merged
from rocfront.report.results import Results
from rocfront.roc.intervals import CONFIDENCE
from rocfront.study.home import PUBLISHED_VALUES, TIMINGS
from rocfront.study.measures import FAIR, MEASURES, PARTIAL, PARTIAL_LIMIT
from rocfront.study.methods import METHODS
from rocfront.study.runner.job import Job

_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def run(job: Job) -> None:
    measures = read_json(job.input("measures"))
    study = job.settings["summary"] | {
        "published": _rows(PUBLISHED_VALUES),
        "scaling": _rows(TIMINGS),
    }
    tried = merged(map(read_json, job.inputs.get("readings", [])))
    results = Results(measures | {"variants": tried["variants"]}, study)
    readings = ScoredReadings(tried, results) if tried["values"] and results.compared else None
    facts = [_shareable(read_json(path)) for path in job.inputs["facts"]]
    groups = claim_groups(results)
    judged = evaluate_claims(groups)
    ranking, rates = Ranking(results, FAIR), budgets.by_dataset(results.budgets)
    made = {
        "data": tables.data_table(results, facts),
        "held_out": tables.held_out_table(results, "auc"),
        "partial": tables.held_out_table(results, "partial_auc"),
        **beyond_tables(results),
        "overfitting": tables.overfitting_table(results),
        "ranking": tables.held_out_table(results, FAIR),
        "ranking_partial": tables.held_out_table(results, "partial_auc_vote"),
        "known": tables.known_auc_table(results),
        **ranking_tables(ranking),
        **question_tables(results, {fact["dataset"]: fact["rows"] for fact in facts}),
        "budgets": budgets.budget_table(results, rates),
    }
    if len(results.predictions):
        made["prediction_means"] = budgets.prediction_table(results)
    closest: Document = {}
    if results.compared:
        layouts, closest = side_by_side(results, readings)
        made |= {"claims": claims_table(judged), **by_measure(results), **layouts}
    if readings:
        made["readings"] = readings.table()
    if len(results.control):
        made["shuffled"] = tables.control_table(results)
    long_tables, about_evolved, evolved_files = {}, None, {}
    if "evolved" in job.inputs:
        sets = Evolved(read_json(job.input("evolved")), study["contenders"])
        long_tables["complexity"] = contrasts = sets.contrasts()
        about_evolved, evolved_files = evolved.sentences(sets, contrasts), sets.csv_files()
        made |= evolved.tables(sets, contrasts)
    job.fill("evolved", evolved_files)
    shown = {name: table.summary() for name, table in made.items() if table.rows}

    is_test = results.rows["measure"].isin([*MEASURES, *PARTIAL])
    long_tables |= {
        "auc": results.rows[is_test],
        "training": results.rows[~is_test],
        "control": results.control,
        "sweep": results.sweep,
        "variants": results.variants,
        "budget_counts": results.budgets,
        "budgets_by_dataset": rates,
        "predictions": results.predictions.round(6),
    }
    files = {name: table["csv"] for name, table in shown.items()}
    files |= {name: _csv(rows) for name, rows in long_tables.items() if len(rows)}
    files = {f"{name}.csv": text for name, text in files.items()}
    job.fill("tables", files)

    summary = {
        "study": study,
        "notices": list(notices(results)),
        "findings": findings(results, judged),
        "omissions": list(omissions(results)),
        "is_replication": results.is_replication,
        "has_many": results.has_many,
        "has_default_methods": results.methods == list(METHODS) and not results.lacking(METHODS),
        "has_points": any(one["kind"] != "model" for one in results.described.values()),
        "pools_finding": readings and readings.pools_sentence(),
        "comparison": sentences.summary(ranking, Ranking(results, "partial_auc_vote")),
        "unmeasured_budgets": budgets.unmeasured(rates),
        "min_false_alarms": budgets.MIN_FALSE_ALARMS,
        "large": LARGE,
        "claims": judged,
        "claim_confidence": corrected_confidence(groups),
        "closest": closest,
        "readings": readings and readings.summary(),
        "measures": {
            name: {"label": one.label, "meaning": one.meaning, "optimistic": one.optimistic}
            for name, one in MEASURES.items()
        },
        "evolved": about_evolved,
        "tables": shown,
        "files": files,
        "datasets": results.datasets,
        "compared": [results.title(name) for name in results.compared],
        "methods": _meanings(results),
        "facts": facts,
        "bounded": [results.title(name) for name in results.datasets if name in results.bounded],
        "sources": {path.parent.name: read_json(path) for path in job.inputs["sources"]},
        "rules": first_rules(measures["rules"]),
        "partial_limit": PARTIAL_LIMIT,
        "margin": MARGIN,
        "confidence": CONFIDENCE,
    }
    write_json(job.output("summary"), summary)


def _meanings(results: Results) -> dict[str, str]:
    """Describe each method. "The same pool" is the one of the line above, or else is named."""
    meanings, previous = {}, None
    for name, one in results.described.items():
        meanings[name] = one["about"]
        if one["fusion"] == "ibc" and one["pool"] != previous:
            meanings[name] = one["about"].replace("the same pool", f"the pool of {one['pool']}")
        previous = one["pool"]
    return meanings


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def _shareable(facts: Document) -> Document:
    """Blank what the reader's remarks quote, other than columns and labels.

    They may cite a title line or a cell of a private file, and the report is made to be shared.
    """
    if read := facts.get("read"):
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

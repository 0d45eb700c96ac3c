"""Every table of a study, and the summary that the page renders."""

import csv
import re
from pathlib import Path

import pandas as pd

from rocfront.documents import Document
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

_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def summarise(
    study: Document,
    *,
    measures: Document,
    facts: list[Document],
    sources: dict[str, Document],
    environments: list[Document],
    readings: list[Document],
    evolved_sets: list[Document],
) -> Document:
    """Return all that the page says, with each table's CSV text under `files`."""
    facts = [_shareable(fact) for fact in facts]
    meanings = {
        fact["dataset"]: {"meaning": fact["meaning"]} for fact in facts if "meaning" in fact
    }
    libraries = {name: version for one in environments for name, version in one["versions"].items()}
    study = study | {
        "entries": {name: one | meanings.get(name, {}) for name, one in study["entries"].items()},
        "versions": study["versions"] | dict(sorted(libraries.items())),
        "published": _rows(PUBLISHED_VALUES),
        "scaling": _rows(TIMINGS),
    }
    tried = merged(readings)
    results = Results(measures | {"variants": tried["variants"]}, study)
    scored = ScoredReadings(tried, results) if tried["values"] and results.compared else None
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
        layouts, closest = side_by_side(results, scored)
        made |= {"claims": claims_table(judged), **by_measure(results), **layouts}
    if scored:
        made["readings"] = scored.table()
    if len(results.control):
        made["shuffled"] = tables.control_table(results)
    long_tables = {}
    about_evolved = None
    if evolved_sets:
        sets = Evolved(evolved_sets, study["contenders"])
        long_tables["complexity"] = contrasts = sets.contrasts()
        about_evolved = evolved.sentences(sets, contrasts)
        made |= evolved.tables(sets, contrasts)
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

    return {
        "study": study,
        "notices": list(notices(results)),
        "findings": findings(results, judged),
        "omissions": list(omissions(results)),
        "is_replication": results.is_replication,
        "has_many": results.has_many,
        "has_default_methods": results.methods == list(METHODS) and not results.lacking(METHODS),
        "has_points": any(one["kind"] != "model" for one in results.described.values()),
        "pools_finding": scored and scored.pools_sentence(),
        "comparison": sentences.summary(ranking, Ranking(results, "partial_auc_vote")),
        "unmeasured_budgets": budgets.unmeasured(rates),
        "min_false_alarms": budgets.MIN_FALSE_ALARMS,
        "large": LARGE,
        "claims": judged,
        "claim_confidence": corrected_confidence(groups),
        "closest": closest,
        "readings": scored and scored.summary(),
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
        "sources": sources,
        "rules": first_rules(measures["rules"]),
        "partial_limit": PARTIAL_LIMIT,
        "margin": MARGIN,
        "confidence": CONFIDENCE,
    }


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

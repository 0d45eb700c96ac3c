"""The stage that renders the summary and the figures as one self-contained page."""

import base64
import re
from itertools import chain
from pathlib import Path

import jinja2
import yaml
from markupsafe import Markup, escape

from rocfront.io.documents import read_json
from rocfront.io.files import write_file
from rocfront.report.agreement import against_published
from rocfront.report.comparison.cost import cost
from rocfront.study.comparison import read_tables
from rocfront.study.home import published_tables
from rocfront.study.runner.job import Job
from rocfront.study.runner.receipts import lineage, read_receipts, touch_notice
from rocfront.study.timings import fit_seconds

ASSETS = "templates"


def run(job: Job) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"data_uri": _data_uri, "prose": _prose, "yaml": _yaml}
    summary = read_json(job.input("summary"))
    receipts, _ = lineage(chain(*job.inputs.values()), read_receipts(job.input("summary").parent))
    timed = cost(fit_seconds(receipts, summary["study"]["methods"]), summary)
    write_file(job.output("timings"), timed["csv"])
    published = read_tables(published_tables())
    templates.globals |= {
        **summary,
        "against_published": against_published(published, summary["files"], summary["study"]),
        "touched": touch_notice(receipts),
        "cost": timed,
        "figures": read_json(job.input("figures")),
        "traces": [read_json(path) for path in job.inputs.get("traces", [])],
    }
    write_file(job.output("page"), templates.get_template("report.html").render())


def _data_uri(text: str, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(text.encode()).decode()}"


def _prose(text: str) -> Markup:
    """Escape a computed sentence, and set the names between backticks as code."""
    return Markup(re.sub(r"`([\w.]+)`", r"<code>\1</code>", str(escape(text))))


def _yaml(value: object) -> str:
    return yaml.safe_dump(value, sort_keys=False, default_flow_style=None, allow_unicode=True)

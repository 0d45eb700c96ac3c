"""The stage that renders the summary and the figures as one self-contained page."""

from itertools import chain

import yaml

from rocfront.documents import read_json
from rocfront.files import write_file
from rocfront.report.agreement import against_published
from rocfront.report.comparison.cost import cost
from rocfront.report.rendering import environment
from rocfront.study.comparison import read_tables
from rocfront.study.home import published_tables
from rocfront.study.runner.job import Job
from rocfront.study.runner.receipts import lineage, read_receipts, touch_notice
from rocfront.study.timings import fit_seconds


def run(job: Job) -> None:
    templates = environment()
    templates.filters["yaml"] = _yaml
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


def _yaml(value: object) -> str:
    return yaml.safe_dump(value, sort_keys=False, default_flow_style=None, allow_unicode=True)

"""The start and the end of a run, and every use of Snakemake's undocumented attributes.

Each such use is guarded. Without them the lock comes from ``onstart``, and ``check_results`` runs
only after some other job has, so still no report is made from a stale result.
"""

import atexit
import os
import re
import shlex
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Any

from rocfront.documents import write_json
from rocfront.errors import RocfrontError
from rocfront.files import write_file
from rocfront.study.plan import Plan
from rocfront.study.runner import receipts
from rocfront.study.runner.foreign_files import refuse_foreign_files
from rocfront.study.runner.locks import hold


def uses_conda(workflow: Any) -> bool:
    methods = getattr(getattr(workflow, "deployment_settings", None), "deployment_method", ())
    return any(str(method).lower() == "conda" for method in methods)


class Lifecycle:
    """What a run does beside its jobs. `workflow` is Snakemake's object of that name."""

    def __init__(self, workflow: Any, plan: Plan) -> None:
        self._workflow, self._plan, self._page = workflow, plan, Path(plan.reports, "report.html")
        self._started, self._begun, self._locked = time.time(), False, False
        os.environ["ROCFRONT_STARTED"] = str(self._started)
        self._scratch = tempfile.TemporaryDirectory(prefix="rocfront-")
        self.expected = Path(self._scratch.name, "expected.json")
        """What ``check_results`` compares with. It is too long for a command line."""
        self._failures = Path(self._scratch.name, "failures.txt")

    @property
    def mode(self) -> str:
        """One of run, dry-run, touch, job (on a cluster's node) and inspect (such as --summary)."""
        with suppress(AttributeError):
            if not self._workflow.is_main_process:
                return "job"
            if self._workflow.executor_plugin is not None:
                touch, dry = self._workflow.touch, self._workflow.dryrun
                return "dry-run" if dry else "touch" if touch else "run"
        return "inspect"

    def begin(self) -> None:
        """Prepare the run, once, while Snakemake builds its DAG."""
        if self._begun:
            return
        self._begun = True
        if self.mode == "run":
            refuse_foreign_files(Path(self._plan.results), Path(self._plan.reports))
        if self.mode in ("run", "touch"):
            self.lock()
        if self.mode in ("run", "dry-run"):
            self._force(self._plan.availability.retry())
        with suppress(AttributeError):
            if self.mode == "inspect":
                # Snakemake 9.27's --list-changes params lists a file of every job, changed or not.
                changes = self._workflow.persistence.params_changed
                self._workflow.persistence.params_changed = lambda *a, **k: changes(*a, **k) or ()
            elif self._workflow.local_exec:
                # Under its limit on submissions, Snakemake 9.27 starts another endless timer with
                # each job that ends. By the 200th they take most of a core. No option lifts it.
                self._workflow.scheduling_settings.max_jobs_per_timespan = None

    def lock(self) -> None:
        """Keep other runs out of this study's folders until this process ends."""
        if self._locked or self.mode == "job":
            return
        if not hold(Path(self._plan.results, "lock"), wait=False):
            raise RocfrontError(
                f"Another run of the study {self._plan.config.name!r} is going on in this folder. "
                "Wait for it, or give this one another `name`."
            )
        self._locked = True
        # A cluster's node cannot write there, and prints its failure to its own log.
        os.environ["ROCFRONT_FAILURES"] = str(self._failures)
        atexit.register(self._accept_touched if self.mode == "touch" else self._announce)

    def schedule_check(self, inputs: list[str], checked: Any) -> None:
        """Make ``check_results`` due if a result is stale, since Snakemake may have missed that."""
        if self.mode == "job":
            return
        params, argv = self._plan.params(), sys.orig_argv if sys.argv[0][-3:] == ".py" else sys.argv
        write_json(self.expected, {"params": params, "command": shlex.join(argv)})
        known = receipts.read_receipts(Path(self._plan.results))
        behind, unknown = receipts.lineage(inputs, known)
        stale = receipts.stale(behind | receipts.lineage([self._page], known)[0], params)
        if unknown or stale.keys() & behind.keys():
            self._force([checked])
        # Where nothing can be lost, the job is simply made due: a job of the report, one of which
        # Snakemake has no metadata, and one whose file is missing, as after a kill.
        self._force(path for path in stale if path not in behind or self._forgotten(checked, path))
        files = {*unknown, *(file for receipt in behind.values() for file in receipt["written"])}
        self._force(file for file in files - {*inputs} if not Path(file).exists())

    def _forgotten(self, any_output: Any, path: Path) -> bool:
        with suppress(AttributeError):
            return self._workflow.persistence.metadata(any_output.new_from(str(path))) is None
        return False

    def _force(self, files: Iterable[Any]) -> None:
        with suppress(AttributeError):
            self._workflow.dag.forcefiles.update(map(str, files))

    def _announce(self) -> None:
        if notice := self._plan.availability.notice():
            print(f"rocfront: {notice}", file=sys.stderr)
        if self._is_new(self._page):
            print(f"rocfront: the report is {self._page}", file=sys.stderr)
        # Here Snakemake's account of the failed job does not bury it.
        with suppress(FileNotFoundError):
            print(self._failures.read_text(), end="", file=sys.stderr)
        with suppress(FileNotFoundError):
            print(f"\nrocfront: {self.expected.with_suffix('.txt').read_text()}", file=sys.stderr)

    def _accept_touched(self) -> None:
        """Bring the receipts in line with what ``--touch`` declared, and say so in the report."""
        known = receipts.read_receipts(Path(self._plan.results))
        if not (touched := {path for path in known if self._is_new(path)}):
            return
        params = self._plan.params()
        read = (file for path in touched for file in known[path]["read"])
        for path in touched | receipts.stale(receipts.lineage(read, known)[0], params).keys():
            receipts.accept(path, known[path], params)
        for path, receipt in known.items():
            if str(self._page) in receipt["written"] and self._page.exists():
                notice = escape(receipts.touch_notice(receipts.lineage([self._page], known)[0]))
                page = re.sub(
                    rb'(?<=<p id="touched">)[^<]*', notice.encode(), self._page.read_bytes()
                )
                write_file(self._page, page)
                write_json(path, receipt | {"written": receipts.checksums([self._page])})

    def _is_new(self, path: Path) -> bool:
        return path.exists() and path.stat().st_mtime > self._started

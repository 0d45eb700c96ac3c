"""The whole workflow, run offline on the copy of WDBC in scikit-learn and on generated data."""

import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest
from compatibility import breaking_table_changes
from report_pages import PAGES, broken_links, check_downloads, compile_latex, needs_latex, words
from running import ROOT, TINY, finished, read, snakemake

from rocfront.study.measures import LABEL_FREE, MEASURES
from rocfront.study.methods import METHODS

pytestmark = pytest.mark.workflow
SMOKE = ["--configfile", ROOT / "config" / "smoke.yaml"]
ON_REQUEST = {"prepare_publication", "publish", "bundle", "record_provenance", "await_downloads"}
ON_REQUEST |= {"prepare_table", "collect_table"}
smoke_group = pytest.mark.xdist_group("smoke")


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smoke")
    return folder, snakemake(folder, *SMOKE)


@smoke_group
def test_the_smoke_study_runs_every_rule(smoke):
    folder, output = smoke
    rules = set(snakemake(folder, "--list-rules", *SMOKE).split())
    defined = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    names = set(re.findall(r"^(?:rule|checkpoint|use rule \w+ as) (\w+)", defined, re.M))
    assert names <= rules
    assert {job.split("/")[0] for job in finished(folder)} == names - ON_REQUEST
    assert "(100%) done" in output


@smoke_group
def test_every_method_has_its_measures_on_every_fold(smoke):
    auc = pd.read_csv(smoke[0] / "reports/smoke/tables/auc.csv")
    assert list(auc.columns) == ["dataset", "method", "repeat", "fold", "measure", "value"]
    assert set(auc.method) == {*METHODS, "GP-RANK", "Piped", "Piped-IBC"}
    assert auc.value.between(0, 1).all()
    wide = auc.pivot(index=["method", "fold"], columns="measure", values="value")
    assert wide.partial_auc.notna().all()
    assert len(wide) == 3 * (len(METHODS) + 3)
    assert (wide.auc_hull >= wide.auc).all()
    for method in ["L-IBC", "GP-IBC", "LRS-IBC", "GP-RANK", "Piped-IBC", "SVM-P"]:
        rows = wide.loc[method]
        assert rows[list(MEASURES)].notna().all(axis=None)
        assert (rows.auc_members_hull >= rows.auc_stored_hull).all()
        assert (rows.auc_stored_hull >= rows[["auc_stored", "auc_hull"]].max(axis=1)).all()
    assert wide.loc["LRS"].auc.mean() > 0.9


@smoke_group
def test_shuffled_labels_give_chance_on_held_out_rows_only(smoke):
    control = pd.read_csv(smoke[0] / "reports/smoke/tables/control.csv")
    means = control[control.method.str.endswith("IBC")].groupby("measure").value.mean()
    assert means[LABEL_FREE].tolist() == pytest.approx([0.5] * 3, abs=0.07)
    assert means["train_auc"] > 0.7
    assert means["auc_stored_hull"] > means["auc"] + 0.04


@smoke_group
def test_a_missing_data_set_is_named_with_the_remedy(smoke):
    folder, output = smoke
    top = (folder / "reports/smoke/report.html").read_text().partition("<main>")[0]
    for text in (output, top):
        assert "missing: Heart" in text
        assert "ROCFRONT_DATA_MIRROR" in text
    assert "A smoke run." in top


@smoke_group
def test_the_pages_need_no_script_and_every_link_leads_somewhere(smoke):
    folder = smoke[0] / "reports/smoke"
    assert broken_links(folder) == []
    for page in ((folder / name).read_text() for name in PAGES):
        assert "<script" not in page
        assert min(map(len, re.findall(r'<img alt="([^"]*)"', page))) > 20
        assert str(ROOT) not in page
        assert "&lt;code" not in page


@smoke_group
def test_the_report_has_the_papers_tables_and_figures_in_its_navigation(smoke):
    page = (smoke[0] / "reports/smoke/report.html").read_text()
    navigation = words(re.search(r"(?s)<nav.*?</nav>", page)[0])
    assert "Figure 4 Table 1 Table 2 Figure 5 Table 3 Figure 6 Table 4" in navigation
    assert "Australian is not in this study, so WDBC stands in." in page
    assert "--configfile study.yaml" in page


@smoke_group
def test_each_tables_downloads_hold_what_the_page_shows(smoke):
    folder = smoke[0] / "reports/smoke"
    assert check_downloads(folder) == len(list(folder.rglob("*.tex")))


@smoke_group
@needs_latex
def test_every_table_compiles_in_latex(smoke, tmp_path):
    assert compile_latex((smoke[0] / "reports/smoke").rglob("*.tex"), tmp_path).is_file()


@smoke_group
def test_a_second_run_does_nothing(smoke):
    before = finished(smoke[0])
    assert "Nothing to be done" in snakemake(smoke[0], *SMOKE)
    assert finished(smoke[0]) == before


@smoke_group
def test_a_smoke_run_is_not_published(smoke):
    (published := smoke[0] / "reports/published").mkdir()
    (published / "report.html").write_text("kept")
    output = snakemake(smoke[0], "publish", *SMOKE, fails=True)
    assert "Only a full run can be published" in output
    assert [path.read_text() for path in published.iterdir()] == ["kept"]


@smoke_group
def test_the_tables_keep_their_released_names_and_columns(smoke):
    assert breaking_table_changes(smoke[0] / "reports/smoke/tables") == []


@smoke_group
def test_snakemakes_report_has_every_table_and_figure_with_a_caption(smoke):
    folder = smoke[0]
    snakemake(folder, "--report", "snakemake.html", *SMOKE)
    page = (folder / "snakemake.html").read_text()
    results = json.JSONDecoder().raw_decode(
        page, page.index("var results = {") + len("var results = ")
    )[0]
    shown = {
        result["name"]: result["labels"].get("Shows")
        for result in results.values()
        if result["labels"]
    }
    patterns = ["tables/*", "figures/*", "*.csv", "*.tex"]
    made = [path for pattern in patterns for path in folder.glob(f"reports/smoke/{pattern}")]
    assert shown.keys() == {path.name for path in made}
    assert all(shown.values())


@smoke_group
def test_the_declared_tables_and_figures_are_those_of_the_page(smoke):
    results, report = smoke[0] / "results/smoke", smoke[0] / "reports/smoke"
    written = {str(path.relative_to(report)) for path in report.glob("tables/*")}
    assert written == {name for name in read(results / "summary.json")["files"] if "/" in name}
    panels = [panel for figure in read(results / "figures.json").values() for panel in figure]
    assert {path.stem for path in report.glob("figures/*")} == {panel["name"] for panel in panels}
    for one in read(results / "synthesis/measured.json"):
        path = report / "evolved/{protocol}-{favoured}-over-{rival}-{replicate}.csv".format_map(one)
        if one["protocol"] != "unevolved":
            assert pd.read_csv(path)["x1"].tolist() == pytest.approx([row[0] for row in one["X"]])


def test_the_catalogues_test_directory_has_a_config_of_its_own(tmp_path):
    shutil.copytree(ROOT / ".test/config", tmp_path / "config")
    output = snakemake(tmp_path, "--dry-run", home=ROOT / "workflow", PYTHONPATH=ROOT / "src")
    assert "Writing reports/test/report.html" in output


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"linear": {"populaton": 5}},
            "linear: unknown key 'populaton'. Did you mean 'population'?",
        ),
        ({"datasets": ["wdbc", "heart"], "strict": True}, "missing: Heart"),
        ({"datasets": ["heart"]}, "there is no other data set"),
        ({"extra_tables": ["flods"]}, "no rule writes results/tiny/datasets/wdbc/flods.csv"),
    ],
)
def test_bad_settings_stop_the_run_before_any_job(tmp_path, change, message):
    assert message in snakemake(tmp_path, config=TINY | change, fails=True)
    assert not (tmp_path / "results").exists()


def test_the_next_run_tries_a_missing_data_set_again(tmp_path, mirror):
    config, target = (
        TINY | {"datasets": ["wdbc", "heart"]},
        "results/tiny/datasets/heart/source.json",
    )
    snakemake(tmp_path, target, config=config)
    assert "missing" in (tmp_path / target).read_text()
    snakemake(tmp_path, target, config=config, ROCFRONT_DATA_MIRROR=mirror)
    assert "sha256" in (tmp_path / target).read_text()
    assert "Nothing to be done" in snakemake(tmp_path, target, config=config)


@pytest.mark.slow
def test_the_run_finishes_when_uci_cannot_be_reached(tmp_path):
    requests = []

    class Refuse(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            requests.append(self.path)
            self.send_error(502)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Refuse) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{proxy.server_port}"
        online = {"ROCFRONT_OFFLINE": "0", "https_proxy": address, "no_proxy": "", "NO_PROXY": ""}
        config = TINY | {"datasets": ["wdbc", "heart"], "methods": ["L"]}
        assert "missing: Heart" in snakemake(tmp_path, config=config, **online)
        assert "missing: Heart" in (tmp_path / "reports/tiny/report.html").read_text()
        assert "is missing" in (tmp_path / "reports/tiny/figures/folds-heart.svg").read_text()
        tried, before = len(requests), finished(tmp_path)
        assert "missing: Heart" in snakemake(
            tmp_path, config=config | {"strict": True}, fails=True, **online
        )
        proxy.shutdown()
    assert len(requests) > tried > 0
    assert finished(tmp_path)["evolve_pool/wdbc/L"] == before["evolve_pool/wdbc/L"]

"""Bundles: what they hold, that they validate and rerun, and what `verify` refuses."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests_cache
import urllib3
from requests.adapters import HTTPAdapter
from running import ROOT, TINY, snakemake, write_pima_like

from rocfront import RocfrontError
from rocfront.cli.main import main
from rocfront.study.bundles.archive import check_archive, write_archive
from rocfront.study.comparison import compare_tables

CONTEXT = "https://w3id.org/ro/crate/1.3/context"


def of_a_run(test):
    return pytest.mark.slow(pytest.mark.workflow(pytest.mark.xdist_group("bundle")(test)))


def write_payments(path):
    """Only the payers, who are e-mail addresses, and the rare shops tell the label."""
    rng = np.random.default_rng(0)
    payer, shop = rng.integers(8, size=200), rng.permutation(200) // 5
    table = {
        "payer": [f"zq{number}@example.org" for number in payer],
        "shop": [f"zq shop {number}" for number in shop],
        "y": ((payer < 3) | (shop < 8)).astype(int),
    }
    pd.DataFrame(table).to_csv(path, index=False)
    return {"path": str(path), "target": "y"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """WDBC, which is open, and two private files, which the config names by their full paths."""
    private = tmp_path_factory.mktemp("private")
    pima = str(write_pima_like(private / "secret rows.csv"))
    datasets = [write_payments(private / "payments.csv"), "wdbc", "pima"]
    config = TINY | {"datasets": datasets, "pima_file": pima, "methods": "GP,GP-IBC,Rule"}
    folder, mirror = tmp_path_factory.mktemp("bundled"), os.environ.get("ROCFRONT_DATA_MIRROR")
    variables = {"ROCFRONT_DATA_MIRROR": Path(mirror).resolve()} if mirror else {}
    snakemake(folder, "bundle", config=config, **variables)
    return folder, folder / "reports/tiny/bundle.zip", config, private


@of_a_run
def test_it_holds_the_run_and_nothing_private(run):
    folder, bundle, _, private = run
    with zipfile.ZipFile(bundle) as archive:
        content = {name: archive.read(name) for name in archive.namelist()}
    assert content.keys() >= {
        "ro-crate-metadata.json", "SHA256SUMS", "CITATION.cff", ".zenodo.json", "LICENSE",
        "config.yaml", "environment/pip.txt", "provenance.html", "report/report.html",
        "report/tables/auc.csv", "source/Snakefile", "source/workflow/envs/core.yaml",
        "source/src/rocfront/roc/curves.py", "results/datasets/wdbc/repeat0/GP/fold0.pool.json",
    }  # fmt: skip
    assert ("data/wdbc.data" in content) == bool(os.environ.get("ROCFRONT_DATA_MIRROR"))
    assert not [name for name in content if "/pima/" in name]
    secrets = [*map(str, (folder, private, ROOT)), (private / "secret rows.csv").read_text()[:40]]
    assert not [name for name in content for text in secrets if text.encode() in content[name]]


@of_a_run
def test_neither_it_nor_its_report_spells_out_an_address_or_a_rare_category(run):
    with zipfile.ZipFile(run[1]) as archive:
        content = {name: archive.read(name) for name in archive.namelist()}
    assert b" is withheld category" in content["report/report.html"]
    pattern = re.compile(rb"zq\d@|zq shop")
    assert not [name for name in content if pattern.search(content[name])]


@of_a_run
def test_bundling_again_gives_the_same_bytes(run):
    folder, bundle, config, _ = run
    before = bundle.read_bytes()
    bundle.unlink()
    snakemake(folder, "bundle", config=config)
    assert bundle.read_bytes() == before


@of_a_run
def test_the_ro_crate_validator_passes_it(run, tmp_path):
    class Shipped(HTTPAdapter):
        """Answers with the context that rocrate ships, to fill the validator's cache."""

        def send(self, request, **_):
            body = io.BytesIO((files("rocrate") / "data/ro-crate.jsonld").read_bytes())
            headers = {"Content-Type": "application/ld+json"}
            raw = urllib3.HTTPResponse(
                body, headers, 200, preload_content=False, request_url=CONTEXT
            )
            return self.build_response(request, raw)

    with requests_cache.CachedSession(str(tmp_path / "cache")) as session:
        session.mount("https://", Shipped())
        session.get(CONTEXT)

    def validate():
        validator = Path(sys.executable).with_name("rocrate-validator")
        options = [
            "--offline",
            "--cache-path",
            tmp_path / "cache",
            "-p",
            "ro-crate-1.3",
            "--no-paging",
            "--fail-fast",
        ]
        line = [validator, "-y", "validate", *options, tmp_path / "crate"]
        return subprocess.run(line, capture_output=True, text=True, stdin=subprocess.DEVNULL)

    shutil.unpack_archive(run[1], tmp_path / "crate")
    done = validate()
    assert done.returncode == 0, done.stdout + done.stderr
    (tmp_path / "crate/config.yaml").unlink()
    assert validate().returncode


@of_a_run
def test_a_rerun_asks_for_private_data_and_then_reproduces_every_table(run, capsys):
    _, bundle, _, private = run
    assert main(["verify", str(bundle), "--rerun"]) == 1
    assert "leaves out 'payments.csv'" in capsys.readouterr().err
    assert main(["verify", str(bundle), "--rerun", "--data", str(private), "--cores", "2"]) == 0
    printed = capsys.readouterr()
    assert "Running the bundle's own code" in printed.err
    outcomes = dict(line.split(maxsplit=1) for line in printed.out.splitlines() if ".csv" in line)
    assert "auc.csv" in outcomes
    assert set(outcomes.values()) == {"identical"}


@of_a_run
def test_private_data_is_packed_when_asked_for(run):
    folder, bundle, config, private = run
    snakemake(folder, "bundle", config=config | {"bundle": {"private_data": True}})
    with zipfile.ZipFile(bundle) as archive:
        assert (
            archive.read("data/pima/secret rows.csv") == (private / "secret rows.csv").read_bytes()
        )
        assert "results/datasets/pima/data.npz" in archive.namelist()


def test_every_altered_byte_fails(tmp_path):
    path = tmp_path / "bundle.zip"
    write_archive(path, {"a/b.txt": b"first " * 9, "c": b"second"})
    original = path.read_bytes()
    assert check_archive(path) == 3
    for place, value in enumerate(original):
        for altered in {value ^ 1, 0, 255} - {value}:
            path.write_bytes(original[:place] + bytes([altered]) + original[place + 1 :])
            with pytest.raises(RocfrontError, match="fails"):
                check_archive(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, None),
        ({"a": b"edited"}, "'a' was altered"),
        ({"a": None}, "'a' is missing"),
        ({"extra": b""}, "'extra' was added"),
        ({"SHA256SUMS": None}, "no rocfront bundle"),
        ({"../up": b""}, "would leave its folder"),
        ({"/root": b""}, "would leave its folder"),
        ({"..\\up": b""}, "would leave its folder"),
        ({"a/inner": b""}, "both a file and a folder"),
        ({"large": bytes(2_000_000)}, "raise --max-gb"),
    ],
)
def test_a_repacked_bundle(tmp_path, capsys, change, message):
    path = tmp_path / "bundle.zip"
    write_archive(path, {"a": b"content"})
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()} | change
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            if content is not None:
                archive.writestr(name, content)
    assert main(["verify", str(path), "--max-gb", "0.001"]) == bool(message)
    assert (message or "") in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [path]


def test_a_rerun_names_the_libraries_that_are_not_installed(tmp_path, capsys):
    versions = {"python": "3.11.0", "numpy": "2.0.0", "a-library-of-the-past": "1.0"}
    header = {"format": "rocfront.bundle", "format_version": 1}
    described = json.dumps(header | {"versions": versions, "left_out": []})
    write_archive(tmp_path / "bundle.zip", {"bundle.json": described.encode()})
    assert main(["verify", str(tmp_path / "bundle.zip"), "--rerun"]) == 1
    assert "not installed: a-library-of-the-past. Install" in capsys.readouterr().err


def test_a_link_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bundle.zip", "w") as archive:
        entry = zipfile.ZipInfo("link")
        entry.external_attr = 0o120777 << 16
        archive.writestr(entry, "..")
    with pytest.raises(RocfrontError, match="is a link"):
        check_archive(tmp_path / "bundle.zip")


@pytest.mark.parametrize(
    ("found", "outcome", "detail"),
    [
        ("set,value\nheart,0.9\n", "identical", ""),
        ("set,value\nheart,0.9004\n", "within tolerance", "0.0004"),
        (
            "set,value\nheart,0.91\n",
            "different",
            "line 2 (heart, 0.9), column value: 0.91, not 0.9",
        ),
        ("set,value\nheart,nan\n", "different", "line 2"),
        ("set,value\nwdbc,0.9\n", "different", "column set"),
        ("set,value\n", "different", "1 lines, not 2"),
        (None, "different", "only one run"),
    ],
)
def test_tables_are_compared_cell_by_cell(found, outcome, detail):
    (compared,) = compare_tables({"t": "set,value\nheart,0.9\n"}, {"t": found} if found else {})
    assert compared.outcome == outcome
    assert detail in compared.detail


def test_a_bundle_of_format_1_still_verifies():
    assert main(["verify", str(ROOT / "tests/fixtures/bundle-format-1.zip")]) == 0

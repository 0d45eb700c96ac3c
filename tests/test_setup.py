"""`make setup` refuses a platform that the lock does not cover, and the locks agree."""

import ast
import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib

import pytest
from running import ROOT

from rocfront.study.home import source_files

SCRIPT = ROOT / "envs/check_platform.py"
CHECK = runpy.run_path(str(SCRIPT))
LINUX = CHECK["Host"]("Linux", "x86_64", "2.28", "3.11", "CPython", can_compile=False)
MAC = LINUX._replace(system="Darwin", machine="arm64", release="12.0.1")


@pytest.mark.parametrize(
    "host",
    [
        LINUX,
        LINUX._replace(machine="aarch64", python="3.13", release="2.41"),
        LINUX._replace(python="3.14", can_compile=True),
        MAC,
        MAC._replace(release="26.1", python="3.14", can_compile=True),
    ],
)
def test_a_covered_platform_passes(host):
    assert CHECK["obstacle"](host) == ""


@pytest.mark.parametrize(
    ("host", "message"),
    [
        (LINUX._replace(python="3.9"), "CPython 3.9.*PYTHON=python3.13"),
        (LINUX._replace(python="3.15"), "CPython 3.15.*PYTHON=python3.13"),
        (LINUX._replace(python="3.14"), "C compiler.*PYTHON=python3.13"),
        (LINUX._replace(python="3.14", machine="aarch64", can_compile=True), "ARM Linux.*PYTHON="),
        (LINUX._replace(implementation="PyPy"), "PyPy 3.11.*PYTHON="),
        (LINUX._replace(release="2.17"), "glibc 2.28.*2.17.*container"),
        (LINUX._replace(release="2.9"), "glibc 2.28"),
        (LINUX._replace(release=""), "Alpine.*container"),
        (LINUX._replace(machine="ppc64le"), "ppc64le"),
        (LINUX._replace(system="FreeBSD"), "FreeBSD.*container"),
        (LINUX._replace(system="Windows", machine="AMD64"), "Windows.*WSL"),
        (LINUX._replace(system="MSYS_NT-10.0"), "Windows.*WSL"),
        (MAC._replace(machine="x86_64", python="3.9"), "Intel Macs.*container"),
        (MAC._replace(release="11.7"), "macOS 12"),
    ],
)
def test_another_platform_gets_the_cause_and_a_remedy(host, message):
    assert re.search(message, CHECK["obstacle"](host))


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_setup_stops_before_installing_in_the_source_that_bundles_carry(tmp_path):
    source = tmp_path / "source"
    for name, path in source_files().items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, source / name)
    (tmp_path / "sitecustomize.py").write_text(
        "import platform\nplatform.system = lambda: 'Darwin'\nplatform.machine = lambda: 'x86_64'\n"
    )

    def make(*arguments):
        return subprocess.run(
            ["make", "setup", f"PYTHON={sys.executable}", *arguments],
            cwd=source,
            env={"PATH": os.environ["PATH"], "PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
        )

    refused = make()
    assert refused.returncode != 0
    assert refused.stderr.startswith(
        "rocfront cannot be set up here. numba has no wheels for Intel"
    )
    assert not (source / ".venv").exists()
    assert SCRIPT.name in make("--dry-run").stdout
    unchecked = make("--dry-run", "CHECK_PLATFORM=no").stdout
    assert "pip install" in unchecked and SCRIPT.name not in unchecked


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_an_existing_environment_keeps_its_python(tmp_path):
    for name in ("Makefile", "pyproject.toml", "envs"):
        (tmp_path / name).symlink_to(ROOT / name)

    def commands():
        environment = {"PATH": os.environ["PATH"]}
        return subprocess.check_output(["make", "-n"], cwd=tmp_path, env=environment, text=True)

    assert "python3 -m venv" in commands()
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/python").symlink_to(sys.executable)
    assert ".venv/bin/python -m venv" in commands()


def test_the_check_parses_on_the_old_pythons_that_it_must_refuse():
    assert ast.parse(SCRIPT.read_text(), feature_version=(3, 6)).body


def test_the_classifiers_name_the_same_pythons():
    classifiers = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["classifiers"]
    assert tuple(re.findall(r"Python :: (3\.\d+)", "\n".join(classifiers))) == CHECK["PYTHONS"]


@pytest.mark.parametrize("name", ["docs.txt", "bench.txt"])
def test_a_further_lock_moves_no_package_of_the_main_one(name):
    main, further = (
        set(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / "envs" / lock).read_text(), re.M))
        for lock in ("requirements.txt", name)
    )
    shared = {pin for pin in further if pin[0] in dict(main)}
    assert shared and shared <= main

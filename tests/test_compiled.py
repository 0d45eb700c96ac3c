"""The disk cache of compiled kernels."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rocfront

PACKAGE = Path(rocfront.__file__).parent
MODULES = {
    "constants": "VALUE = 1\n",
    "callees": """
from rocfront.compiled import inner_kernel
from rocfront.constants import VALUE

@inner_kernel
def callee():
    return VALUE
""",
    "kernels": """
import numpy as np
from rocfront.callees import callee
from rocfront.compiled import kernel

@kernel
def caller():
    return len(np.ones(callee()))

@kernel
def double(x):
    return x + x
""",
    "unrelated": "OTHER = 1\n",
}


class Project:
    """A small package with rocfront's decorator, and the new processes that call its kernels."""

    def __init__(self, folder, cache):
        self.package = folder / "rocfront"
        self.cache = cache
        self.package.mkdir(parents=True)
        for name in ("compiled.py", "cache.py"):
            shutil.copy(PACKAGE / name, self.package)
        for name, source in (MODULES | {"__init__": ""}).items():
            self.write(name, source)

    def write(self, name, source):
        (self.package / f"{name}.py").write_text(source)

    def start(self, expression, before="", **variables):
        script = (
            f"import json, sys\n{before}\nfrom rocfront.kernels import *\n"
            "hit = lambda function: bool(function.stats.cache_hits)\n"
            f"print(json.dumps([{expression}]))"
        )
        return subprocess.Popen(
            [sys.executable, "-B", "-c", script],
            cwd=self.package.parent,
            env=os.environ | {"NUMBA_CACHE_DIR": str(self.cache), **variables},
            stdout=subprocess.PIPE,
        )

    def run(self, expression="caller(), hit(caller)", before="", **variables):
        return finish(self.start(expression, before, **variables))


def finish(process):
    printed = process.communicate()[0]
    assert process.returncode == 0
    return json.loads(printed)


@pytest.fixture(scope="module")
def warm_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled")
    assert Project(folder / "project", folder / "cache").run() == [1, False]
    return folder / "cache"


@pytest.fixture
def project(warm_cache, tmp_path):
    """A copy of the package in another folder, with a copy of the cache that the first filled."""
    return Project(tmp_path / "project", shutil.copytree(warm_cache, tmp_path / "cache"))


def test_a_copy_loads_the_kernel_quickly_and_writes_nothing_in_the_package(project):
    project.write("unrelated", "OTHER = 2\n")
    before = sorted(project.package.iterdir())
    assert project.run("caller(), hit(caller), 'scipy.linalg' in sys.modules") == [1, True, False]
    assert sorted(project.package.iterdir()) == before


def test_a_kernel_follows_a_constant_of_its_callee_in_a_third_module(project):
    project.write("constants", "VALUE = 2\n")
    assert project.run() == [2, False]


def test_numbas_settings_are_part_of_the_key(project):
    assert project.run("caller(), hit(caller)", NUMBA_BOUNDSCHECK="1") == [1, False]
    assert project.run("caller()", NUMBA_DISABLE_JIT="1") == [1]


def test_concurrent_processes_keep_every_signature(project):
    processes = [project.start(f"double({argument})") for argument in ["1", "1.25", "np.int8(3)"]]
    assert list(map(finish, processes)) == [[2], [2.5], [6]]
    calls = "double(1), double(1.25), double(np.int8(3)), len(double.stats.cache_hits)"
    assert project.run(calls) == [2, 2.5, 6, 3]


def test_a_truncated_entry_is_replaced(project):
    for file in project.cache.rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert project.run() == [1, False]
    assert project.run() == [1, True]


def test_kernels_run_where_no_cache_can_be_written(project):
    shutil.rmtree(project.cache)
    project.cache.touch()
    assert project.run("double(1), hit(double)") == [2, False]


def test_numba_is_initialised_in_full_if_a_cached_kernel_lacks_a_symbol(project):
    unresolved = "import llvmlite.binding as b, numba; b.address_of_symbol = lambda name: None"
    expression = "caller(), hit(caller), 'numba.np.arraymath' in sys.modules"
    assert project.run(expression, unresolved) == [1, True, True]


def test_the_package_imports_in_the_way_that_the_cache_follows():
    sources = {path: path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
    unfollowed = ("\nimport rocfront.", "\nfrom .")
    assert [path for path, text in sources.items() if any(way in text for way in unfollowed)] == []

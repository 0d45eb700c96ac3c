"""The disk cache of compiled kernels."""

import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import rocfront
from rocfront import compiled

HEADER = """
import collections
import numba
import numpy as np
from numba.extending import intrinsic, overload
from rocfront.compiled import kernel
"""

LIBRARY = """
VALUE = {value}
PAIR = (0, (0, {value}))
ARRAY = np.array([0] * 2000 + [{value}] + [0] * 2000)
Point = collections.namedtuple("Point", "x y" if VALUE == 1 else "y x")

@kernel
def literal():
    return {value}

@kernel
def reads_constant():
    return VALUE

@kernel
def has_default(value=VALUE):
    return value

@intrinsic
def generated(typing_context):
    def generate(context, builder, signature, arguments):
        return context.get_constant(numba.int64, VALUE)
    return numba.int64(), generate

def overloaded():
    pass

@overload(overloaded)
def _():
    return lambda: VALUE

@numba.njit
def foreign():
    return VALUE
"""

# This file is the same whatever the value in the library, and holds none of its kernels by name.
KERNELS = """
import library
from library import ARRAY, PAIR, VALUE, Point, generated, overloaded

COMPUTED = 2 * VALUE

def closure_over(value):
    @kernel
    def closure():
        return value
    return closure

def closure_over_module(module):
    @kernel
    def closure():
        return module.VALUE
    return closure

closure, module_closure = closure_over(VALUE), closure_over_module(library)

@kernel
def default(value=VALUE):
    return value

@kernel
def named_argument(point):
    return point.x

@kernel
def recursive(depth=2):
    if depth == 0:
        return VALUE
    return recursive(depth - 1)

@kernel
def aliased_module():
    module = library
    return module.VALUE
"""
EXPRESSIONS = {
    "imported": "VALUE",
    "attribute": "library.VALUE",
    "nested_tuple": "PAIR[1][1]",
    "array": "ARRAY[2000]",
    "computed": "COMPUTED // 2",
    "named_tuple": "Point(1, 2).x",
    "inner_function": "(lambda: library.VALUE)()",
    "callee_attribute": "library.literal()",
    "callee_constant": "library.reads_constant()",
    "callee_default": "library.has_default()",
    "later_constant": "LATER",
    "later_callee": "later()",
    "intrinsic_callee": "generated()",
    "overloaded_callee": "overloaded()",
    "foreign_callee": "library.foreign()",
}
KERNELS += "".join(f"@kernel\ndef {n}():\n    return {e}\n" for n, e in EXPRESSIONS.items())
KERNELS += "LATER = VALUE\n@kernel\ndef later():\n    return LATER\n"
CALLS = dict.fromkeys([*EXPRESSIONS, "closure", "module_closure", "default", "aliased_module"], "")
CALLS |= {"named_argument": "Point(1, 2)", "recursive": "2"}
UNCACHEABLE = {"aliased_module", "overloaded_callee", "foreign_callee"}


class Project:
    """Two modules with kernels, and the new processes that call them."""

    def __init__(self, folder, cache):
        self.folder, self.cache = folder, cache
        folder.mkdir()
        self.write(1)

    def write(self, value, kernels=KERNELS):
        for name, source in [("library", LIBRARY.format(value=value)), ("kernels", kernels)]:
            (self.folder / f"{name}.py").write_text(HEADER + source)
            os.utime(self.folder / f"{name}.py", (1e9, 1e9))

    def start(self, expression, before="", **variables):
        script = (
            f"import json, sys\n{before}\nfrom kernels import *\n"
            "hit = lambda function: bool(function.stats.cache_hits)\n"
            f"print(json.dumps({expression}))"
        )
        return subprocess.Popen(
            [sys.executable, "-B", "-c", script],
            cwd=self.folder,
            env=os.environ | {"NUMBA_CACHE_DIR": str(self.cache), **variables},
            stdout=subprocess.PIPE,
        )

    def run(self, expression="imported(), hit(imported)", before="", **variables):
        return finish(self.start(f"[{expression}]", before, **variables))

    def call_all(self):
        """Return each kernel's result, and whether it came from the cache."""
        pairs = (f"{name!r}: [{name}({given}), hit({name})]" for name, given in CALLS.items())
        return finish(self.start("{" + ", ".join(pairs) + "}"))


def finish(process):
    printed = process.communicate()[0]
    assert process.returncode == 0
    return json.loads(printed)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project", tmp_path / "cache")


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """The results of every kernel at first, after an edit, and in a copy of the first version."""
    root = tmp_path_factory.mktemp("history")
    project = Project(root / "project", root / "cache")
    first = project.call_all()
    project.write(2)
    return first, project.call_all(), Project(root / "copy", root / "cache").call_all()


@pytest.mark.parametrize("name", CALLS)
def test_a_kernel_follows_a_change_in_another_module(history, name):
    assert [results[name][0] for results in history] == [1, 2, 1]


def test_a_kernel_follows_a_callee_that_is_imported_by_name(project):
    source = "from library import literal\n@kernel\ndef caller():\n    return literal()\n"
    for value in (1, 2):
        project.write(value, source)
        assert project.run("caller()") == [value]


def test_a_copy_shares_the_cache_unless_a_dependency_is_opaque(history):
    assert {name for name, (_, hit) in history[2].items() if not hit} == UNCACHEABLE


def test_comments_docstrings_and_unrelated_code_compile_nothing(project):
    assert project.run() == [1, False]
    documented = 'def imported():\n    """A docstring."""\n    # A comment.\n'
    project.write(1, "\n\nUNRELATED = 3\n" + KERNELS.replace("def imported():\n", documented))
    assert project.run() == [1, True]
    assert sorted(path.name for path in project.folder.iterdir()) == ["kernels.py", "library.py"]


def test_closures_from_different_processes_keep_their_own_code(project):
    source = "one, two = closure_over(1), closure_over(2)\nboth = kernel(lambda: (one(), two()))\n"
    project.write(1, KERNELS + source)
    assert project.run("one()") + project.run("two()") == [1, 2]
    assert project.run("both(), hit(one), hit(two)") == [[1, 2], True, True]


def test_a_constant_rebound_at_run_time_does_not_poison_the_cache(project):
    project.run("callee_constant()", "import library; library.reads_constant(); library.VALUE = 2")
    assert project.run("callee_constant()", "import library; library.VALUE = 2") == [2]


def test_numba_settings_are_part_of_the_key(project):
    project.run()
    assert project.run(NUMBA_BOUNDSCHECK="1") == [1, False]
    assert project.run(NUMBA_CPU_NAME="generic") == [1, False]
    assert project.run(NUMBA_NUM_THREADS="1") == [1, True]
    assert project.run("imported()", NUMBA_DISABLE_JIT="1") == [1]


def test_concurrent_processes_keep_every_signature(project):
    project.write(1, "@kernel\ndef double(x):\n    return x + x\n")
    arguments = ["1", "1", "1.25", "np.int8(3)"]
    processes = [project.start(f"double({argument})") for argument in arguments]
    assert list(map(finish, processes)) == [2, 2, 2.5, 6]
    calls = "double(1), double(1.25), double(np.int8(3)), len(double.stats.cache_hits)"
    assert project.run(calls) == [2, 2.5, 6, 3]


def test_a_corrupt_entry_is_replaced(project):
    project.run()
    [entry] = project.cache.rglob("*.kernel")
    content = bytearray(entry.read_bytes())
    content[len(content) // 2] ^= 1
    entry.write_bytes(content)
    assert project.run() == [1, False]
    assert project.run() == [1, True]


def test_kernels_run_where_no_cache_can_be_written(project):
    project.cache.touch()
    assert project.run() == [1, False]


# A numba whose dispatchers have no attribute `_cache`.
NO_CACHE_ATTRIBUTE = """
import numba
class Opaque:
    def __init__(self, wrapped):
        self.call, self.stats = wrapped, wrapped.stats
    def __call__(self):
        return self.call()
njit = numba.njit
numba.njit = lambda *a, **k: njit(*a, **k) if a else lambda f: Opaque(njit(**k)(f))
"""


@pytest.mark.parametrize(
    "removal",
    [
        NO_CACHE_ATTRIBUTE,
        "from numba.core.compiler import CompileResult as C; del C._rebuild, C._reduce",
        "from numba.core.codegen import CPUCodegen; del CPUCodegen.magic_tuple",
    ],
    ids=["dispatcher", "serialisation", "processor"],
)
def test_without_numbas_internals_kernels_compile_and_are_never_stale(project, removal):
    project.run()
    assert project.run(before=removal) == [1, False]
    project.write(2)
    assert project.run(before=removal) == [2, False]


def test_a_cached_kernel_does_not_import_scipy_linalg(project):
    project.write(1, "@kernel\ndef ones(n):\n    return np.ones(n)\n")
    expression = "ones(3).sum(), hit(ones), 'scipy.linalg' in sys.modules"
    project.run(expression)
    assert project.run(expression) == [3, True, False]
    unchecked = "import llvmlite.binding as b, numba; del b.address_of_symbol"
    assert project.run("ones(3).sum(), hit(ones)", unchecked) == [3, True]


def test_numba_is_initialised_in_full_if_a_cached_kernel_lacks_a_symbol(project):
    project.run()
    unresolved = "import llvmlite.binding as b, numba; b.address_of_symbol = lambda name: None"
    expression = "imported(), hit(imported), 'numba.np.arraymath' in sys.modules"
    assert project.run(expression) == [1, True, False]
    assert project.run(expression, unresolved) == [1, True, True]


def test_every_kernel_of_the_package_can_be_cached():
    package = Path(rocfront.__file__).parent
    for path in package.rglob("*.py"):
        if "@kernel" in path.read_text(encoding="utf-8"):
            parts = path.relative_to(package.parent).with_suffix("").parts
            importlib.import_module(".".join(parts))
    fingerprints = {compiled._fingerprint(function) for function in compiled._names}
    assert len(fingerprints) == len(compiled._names) > 0

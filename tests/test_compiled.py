"""The cache of compiled kernels."""

import os
import subprocess
import sys

CALLEE = "from rocfront.compiled import kernel\n@kernel\ndef inner():\n    return {}\n"
CALLER = (
    "from callee import inner\nfrom rocfront.compiled import kernel\n"
    "@kernel\ndef outer():\n    return inner()\n"
)


def call(folder, value, cache):
    """Return the kernel's result, and whether it came from the cache."""
    folder.mkdir(exist_ok=True)
    for name, source in [("callee.py", CALLEE.format(value)), ("caller.py", CALLER)]:
        (folder / name).write_text(source)
        os.utime(folder / name, (1e9, 1e9))
    script = "from caller import outer; print(outer(), len(outer.stats.cache_hits))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", script], cwd=folder, env=environment
    )
    assert sorted(path.name for path in folder.iterdir()) == ["callee.py", "caller.py"]
    return tuple(map(int, printed.split()))


def test_a_changed_callee_is_never_stale_and_a_copy_shares_the_cache(tmp_path):
    assert call(tmp_path / "one", 1, tmp_path / "cache") == (1, 0)
    assert call(tmp_path / "one", 2, tmp_path / "cache") == (2, 0)
    assert call(tmp_path / "copy", 1, tmp_path / "cache") == (1, 1)


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert call(tmp_path / "one", 3, tmp_path / "file") == (3, 0)

"""Stop `make setup` early, with a remedy, where envs/requirements.txt cannot be installed.

This runs before anything is installed and under whichever Python the user has, so it keeps to the
standard library and the syntax of Python 3.6.

The limits below are those of the locked packages' wheels. After a change of the lock, ask uv
whether a platform has every wheel. connection-pool is pure Python, and has only a source release.

    uv pip install --dry-run --target build/wheels --no-deps --require-hashes \\
      -r envs/requirements.txt --only-binary :all: --no-binary connection-pool \\
      --python-platform aarch64-manylinux_2_28 --python-version 3.13

If an answer changes, update this file, docs/study.md and the classifiers in pyproject.toml.
"""

import os
import platform
import shutil
import sys
import sysconfig
from typing import NamedTuple

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# For these, deap and immutables have no wheels, and pip compiles them.
PYTHONS_NEEDING_COMPILER = ("3.14",)
OLDEST_GLIBC = "2.28"
OLDEST_MACOS = "12"

USE_CONTAINER = "Use a Linux container or virtual machine, such as Debian 12 or Ubuntu 24.04."
USE_OTHER_PYTHON = "Install Python 3.13 and name it, as in: make setup PYTHON=python3.13"


class Host(NamedTuple):
    """What decides which wheels pip can install."""

    system: str
    machine: str
    release: str  # of macOS, or on Linux of glibc; empty with another C library
    python: str
    implementation: str
    can_compile: bool


def this_host() -> Host:
    """Describe the running interpreter and its system."""
    system, machine = platform.system(), platform.machine()
    if system == "Darwin":
        release = platform.mac_ver()[0]
    else:
        try:
            release = os.confstr("CS_GNU_LIBC_VERSION").split()[1]
        except (AttributeError, OSError, ValueError):
            release = ""
    if sys.maxsize < 2**32:
        machine += " with a 32-bit Python"
    implementation = platform.python_implementation()
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        implementation = f"free-threaded {implementation}"
    compiler = (os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc").split()[0]
    can_compile = bool(shutil.which(compiler)) and os.access(
        f"{sysconfig.get_path('include')}/Python.h", os.R_OK
    )
    python = ".".join(platform.python_version_tuple()[:2])
    return Host(system, machine, release, python, implementation, can_compile)


def obstacle(host: Host) -> str:
    """Return why the lock does not cover `host` and what to do, or else an empty string."""
    # The system comes first, since no other Python mends it.
    return _system_obstacle(host) or _python_obstacle(host)


def _system_obstacle(host: Host) -> str:
    if host.system == "Darwin":
        if host.machine != "arm64":
            return (
                "numba has no wheels for Intel Macs. "
                f"{USE_CONTAINER} On Apple silicon, name a native arm64 Python with PYTHON=."
            )
        if host.release and _version(host.release) < _version(OLDEST_MACOS):
            return f"The wheels need macOS {OLDEST_MACOS}, and this is {host.release}. Update it."
    elif host.system == "Linux":
        if host.machine not in ("x86_64", "aarch64"):
            return f"numba has no wheels for {host.machine}. Use 64-bit x86-64 or ARM."
        if not host.release:
            return f"numba has no wheels for Linux without glibc, such as Alpine. {USE_CONTAINER}"
        if _version(host.release) < _version(OLDEST_GLIBC):
            return (
                f"The wheels need glibc {OLDEST_GLIBC}, and this is {host.release}. {USE_CONTAINER}"
            )
    elif host.system.startswith(("Windows", "CYGWIN", "MSYS", "MINGW")):
        return "The workflow does not run on Windows. Run make inside WSL 2 (wsl --install)."
    else:
        return f"numba has no wheels for {host.system}. {USE_CONTAINER}"
    return ""


def _python_obstacle(host: Host) -> str:
    if host.implementation != "CPython" or host.python not in PYTHONS:
        return f"This is {host.implementation} {host.python}. {USE_OTHER_PYTHON}"
    if host.python in PYTHONS_NEEDING_COMPILER:
        if host.machine == "aarch64":
            return f"grimp has no wheel for Python {host.python} on ARM Linux. {USE_OTHER_PYTHON}"
        if not host.can_compile:
            return (
                f"On Python {host.python}, two packages need a C compiler and Python's headers, "
                f"which were not found. {USE_OTHER_PYTHON}"
            )
    return ""


def _version(text: str) -> tuple:
    return tuple(int(part) for part in text.split(".")[:2] if part.isdigit())


if __name__ == "__main__":
    problem = obstacle(this_host())
    if problem:
        sys.exit(
            f"rocfront cannot be set up here. {problem}\n"
            f"Its locked packages cover CPython {PYTHONS[0]} to {PYTHONS[-1]} on Linux (x86-64, "
            "ARM64) and on macOS (Apple silicon).\n"
            "Nothing was installed. To try all the same, add CHECK_PLATFORM=no."
        )

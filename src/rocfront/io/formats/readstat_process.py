"""Running pyreadstat in a child process, where a damaged file cannot crash the caller.

ReadStat is a C library, and trusts some of the sizes and offsets in a file. The child runs this
file as a script, so it imports nothing from rocfront.
"""

import io
import os
import pickle
import subprocess
import sys
import warnings
from typing import Any

import numpy as np

_PATIENCE_SECONDS = 120
_SLOWEST_BYTES_PER_SECOND = 10_000


class ReadstatError(Exception):
    """The child could not read the file. The message is ReadStat's, or empty after a crash."""


def read_in_child(
    content: bytes, extension: str, encoding: str | None, max_rows: int, max_cells: int
) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    """Return the columns, or None if the file declares too many, and pyreadstat's metadata.

    A column is a list of strings or an array of floats. Dates are the numbers that the file stores,
    and the codes that SPSS declares as missing are still in place.
    """
    arguments = [extension, encoding or "", str(max_rows), str(max_cells)]
    try:
        child = subprocess.run(
            [sys.executable, "-P", __file__, *arguments],
            input=content,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            capture_output=True,
            timeout=_PATIENCE_SECONDS + len(content) / _SLOWEST_BYTES_PER_SECOND,
            check=True,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired):
        raise ReadstatError from None
    result = pickle.loads(child.stdout)
    if isinstance(result, Exception):
        raise result from None
    if isinstance(result, str):
        raise ReadstatError(result)
    return result


def _read(
    content: bytes, extension: str, encoding: str, max_rows: int, max_cells: int
) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    import pyreadstat

    read = getattr(pyreadstat, f"read_{extension}")
    options: dict[str, Any] = {"output_format": "dict", "disable_datetime_conversion": True}
    if encoding and extension != "por":
        options["encoding"] = encoding
    if extension in ("sav", "dta", "sas7bdat"):
        options["user_missing"] = True
    # pyreadstat allocates the declared number of rows before it reads any.
    metadata = read(io.BytesIO(content), metadataonly=True, **options)[1]
    rows = metadata.number_rows or 0
    if rows > max_rows or rows * metadata.number_columns > max_cells:
        return None, vars(metadata)
    columns, metadata = read(io.BytesIO(content), **options)
    for name, kind in metadata.readstat_variable_types.items():
        if name in metadata.missing_user_values:
            # Stata's .a to .z and SAS's .A to .Z arrive as letters.
            columns[name] = [None if isinstance(cell, str) else cell for cell in columns[name]]
        if kind != "string":
            columns[name] = np.array(columns[name], dtype=np.float64)
    return dict(columns), vars(metadata)


def _main(extension: str, encoding: str, max_rows: str, max_cells: str) -> None:
    warnings.simplefilter("ignore")
    result: object
    try:
        result = _read(sys.stdin.buffer.read(), extension, encoding, int(max_rows), int(max_cells))
    except (ImportError, MemoryError) as error:
        result = error
    except Exception as error:
        result = str(error)
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    _main(*sys.argv[1:])

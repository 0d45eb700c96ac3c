"""Running a bundle's study again from its own code and data."""

import glob
import os
import shutil
import subprocess
import sys
from pathlib import Path

from rocfront.documents import read_document
from rocfront.errors import RocfrontError
from rocfront.files import sha256
from rocfront.study.comparison import Comparison, compare_tables, read_tables
from rocfront.study.environments import installed_version
from rocfront.study.home import snakemake_command


def rerun(folder: Path, cores: str, supplied: Path | None) -> list[Comparison]:
    """Rebuild the study that is unpacked in `folder`, offline, and compare its tables.

    `supplied` is a folder with the data files that the bundle leaves out, at any depth.
    """
    _, bundle = read_document(folder / "bundle.json")
    work = folder / "rerun"
    for made in (work, folder / "data"):
        made.mkdir(exist_ok=True)
    shutil.copytree(folder / "data", work / "data")
    if (folder / "code").is_dir():
        shutil.copytree(folder / "code", work / "code")
    importable = [folder / "source" / "src", *sorted(work.glob("code/*"))]
    for wanted in bundle["left_out"]:
        name = Path(wanted["path"]).name
        named = supplied.rglob(glob.escape(name)) if supplied else ()
        copy = next((one for one in named if _has(one, wanted["sha256"])), None)
        if copy is None:
            raise RocfrontError(
                f"The bundle leaves out {name!r} (SHA-256 {wanted['sha256']}). Put that file in a "
                "folder, and name the folder with --data."
            )
        target = work / "data" / Path(wanted["path"]).parent.name / name
        if not target.resolve().is_relative_to(work.resolve()):
            raise RocfrontError(f"The bundle names a path outside its folder: {wanted['path']!r}.")
        target.parent.mkdir(exist_ok=True)
        shutil.copyfile(copy, target)

    _check_libraries(bundle["versions"])
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, importable)),
        "ROCFRONT_OFFLINE": "1",
        "ROCFRONT_DATA_MIRROR": str(work / "data"),
    }
    options = [
        "--configfile",
        str(folder / "config.yaml"),
        "--cores",
        cores,
        "--quiet",
        "rules",
        "host",
        "reason",
    ]
    command = snakemake_command(*options, home=folder / "source")
    if subprocess.run(command, cwd=work, env=environment, stdout=sys.__stderr__).returncode:
        raise RocfrontError("The bundle's study did not finish here. The cause is printed above.")
    (tables,) = work.glob("reports/*/tables")
    return compare_tables(read_tables(folder / "report" / "tables"), read_tables(tables))


def _check_libraries(used: dict[str, str]) -> None:
    """Refuse a bundle whose libraries are not installed, and name those of another version."""
    installed = {name: installed_version(name) for name in used if name != "rocfront"}
    absent = [name for name, version in installed.items() if version is None]
    if absent:
        raise RocfrontError(
            f"The bundle's code needs libraries that are not installed: {', '.join(absent)}. "
            "Install them, or run `make setup` in the bundle's source/ and use that rocfront."
        )
    for name, version in installed.items():
        if version != used[name]:
            note = f"note: the bundle used {name} {used[name]}, and this is {version}"
            print(note, file=sys.stderr)


def _has(path: Path, checksum: str) -> bool:
    return path.is_file() and sha256(path) == checksum

"""The zip file of a bundle: written the same way every time, and read without trust."""

import hashlib
import os
import shutil
import stat
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import IO

from rocfront.errors import RocfrontError
from rocfront.files import atomic, sha256

CHECKSUMS = "SHA256SUMS"
MAX_BYTES = 4 * 10**9
_MAX_ENTRIES = 500_000
_MAX_LIST_BYTES = 200 * _MAX_ENTRIES
_SEAL = b"sha256:"
_SEAL_BYTES = len(_SEAL) + 64
_END_RECORD = 22
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)

Content = bytes | Path


def digest(content: Content) -> str:
    """Return the SHA-256 of some bytes or of a file."""
    return sha256(content) if isinstance(content, Path) else hashlib.sha256(content).hexdigest()


def write_archive(path: Path, files: Mapping[str, Content]) -> None:
    """Write the files, their checksums, and as the zip's comment a checksum of all before it."""
    sums = "".join(f"{digest(files[name])}  {name}\n" for name in sorted(files))
    with atomic(path) as stream:
        with zipfile.ZipFile(stream, "w") as archive:
            archive.comment = bytes(_SEAL_BYTES)
            for name, content in sorted({**files, CHECKSUMS: sums.encode()}.items()):
                entry = zipfile.ZipInfo(name)
                entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o100644 << 16
                archive.writestr(
                    entry, content.read_bytes() if isinstance(content, Path) else content
                )
        stream.flush()
        with Path(stream.name).open("rb") as written:
            seal = _seal_of(written)
        stream.seek(-_SEAL_BYTES, os.SEEK_END)
        stream.write(seal)


def check_archive(path: Path, max_bytes: int = MAX_BYTES) -> int:
    """Return the number of files if every byte is as written. Nothing is unpacked or run."""
    if not path.is_file():
        raise RocfrontError(f"There is no file {path}. Name a bundle.zip.")
    try:
        with zipfile.ZipFile(path) as archive:
            entries = _safe_entries(archive, max_bytes)
            _check_sums(archive, entries)
            _check_seal(path, archive.comment)
    except RocfrontError as error:
        raise RocfrontError(f"{path} fails: {error}") from None
    except _BROKEN as error:
        raise RocfrontError(
            f"{path} fails: it is no whole zip file ({error}). Get a fresh copy."
        ) from None
    return len(entries)


def unpack(path: Path, folder: Path, max_bytes: int = MAX_BYTES) -> None:
    """Unpack an archive that `check_archive` has passed."""
    with zipfile.ZipFile(path) as archive:
        for name, entry in _safe_entries(archive, max_bytes).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(entry) as source, (folder / name).open("xb") as target:
                shutil.copyfileobj(source, target)


def _safe_entries(archive: zipfile.ZipFile, max_bytes: int) -> dict[str, zipfile.ZipInfo]:
    """Return the files by name. zipfile never yields more of one than its stated size."""
    entries = {}
    for entry in archive.infolist():
        name, kind = entry.orig_filename, stat.S_IFMT(entry.external_attr >> 16)
        parts = name.rstrip("/").split("/")
        if {"", ".", ".."} & set(parts) or "\\" in name or "\0" in name or ":" in parts[0]:
            raise RocfrontError(f"the entry {name!r} would leave its folder. Do not unpack it.")
        usual = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if kind not in (0, stat.S_IFREG, stat.S_IFDIR) or name in entries or not usual:
            raise RocfrontError(
                f"the entry {name!r} is a link, a repeat or oddly packed. Do not unpack it."
            )
        if not entry.is_dir():
            entries[name] = entry
    folders = {str(folder) for name in entries for folder in PurePosixPath(name).parents}
    clash = entries.keys() & folders
    if clash:
        raise RocfrontError(f"{min(clash)!r} is both a file and a folder. Do not unpack it.")
    size = sum(entry.file_size for entry in entries.values())
    if size > max_bytes or len(entries) > _MAX_ENTRIES:
        raise RocfrontError(
            f"it unpacks to {size / 1e9:.3g} GB in {len(entries):,} files, and the limits are "
            f"{max_bytes / 1e9:g} GB and {_MAX_ENTRIES:,} files. If you trust it, raise --max-gb."
        )
    return entries


def _check_sums(archive: zipfile.ZipFile, entries: Mapping[str, zipfile.ZipInfo]) -> None:
    if CHECKSUMS not in entries or entries[CHECKSUMS].file_size > _MAX_LIST_BYTES:
        raise RocfrontError(f"it has no usable {CHECKSUMS}, so it is no rocfront bundle.")
    listed = {line[66:]: line[:64] for line in archive.read(CHECKSUMS).decode().split("\n") if line}
    problems = [f"{name!r} is missing" for name in sorted(listed.keys() - entries.keys())]
    for name in sorted(entries.keys() - {CHECKSUMS}):
        try:
            with archive.open(entries[name]) as stream:
                found = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
        except _BROKEN:
            found = "unreadable"
        if found != listed.get(name):
            problems.append(f"{name!r} {'was altered' if name in listed else 'was added'}")
    if problems:
        more = f" and {len(problems) - 5} more" if len(problems) > 5 else ""
        raise RocfrontError(f"{', '.join(problems[:5])}{more}. Get a fresh copy.")


def _check_seal(path: Path, comment: bytes) -> None:
    """Check the bytes outside the files. An archive that was packed again has no seal."""
    with path.open("rb") as stream:
        stream.seek(-_END_RECORD, os.SEEK_END)
        repacked = not comment and stream.read(4) == b"PK\x05\x06"
        if not repacked and comment != _seal_of(stream):
            raise RocfrontError("its files are intact, but the zip was altered. Get a fresh copy.")


def _seal_of(stream: IO[bytes]) -> bytes:
    remaining, hashed = stream.seek(0, os.SEEK_END) - _SEAL_BYTES, hashlib.sha256()
    stream.seek(0)
    while remaining > 0 and (block := stream.read(min(remaining, 1 << 20))):
        hashed.update(block)
        remaining -= len(block)
    return _SEAL + hashed.hexdigest().encode()

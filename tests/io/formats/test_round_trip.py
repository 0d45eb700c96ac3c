"""Generated tables survive a round trip through each format, and corrupt files never crash."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from rereading import reread

from rocfront import RocfrontError, read_table
from rocfront.io.reader import read_dataset

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WORDS = ["red", "a b", "x,y", "p;q", 'say "hi"', "it's", "Zürich", "=1+1", "<b>", "{a}", "$(ls)"]


def generate(rng, text=True):
    rows, columns = int(rng.integers(12, 60)), {}
    for j in range(rng.integers(1, 6)):
        kind = rng.integers(3 if text else 2) if j else 0
        if kind == 0:
            values = pd.Series(rng.normal(size=rows) * 10.0 ** rng.integers(-8, 9))
        elif kind == 1:
            values = pd.Series(rng.integers(-5, 5000, rows).astype(float))
        else:
            values = pd.Series(rng.choice(rng.choice(WORDS, 3, replace=False), rows))
        values = values.mask(rng.random(rows) < 0.1) if text else values * (rng.random(rows) < 0.8)
        columns[f"{rng.choice(WORDS)} {j}"] = values.astype("category") if kind == 2 else values
    return pd.DataFrame(columns), rng.permutation(rows) < rows // 3


def delimited(rng, X, y):
    separator = str(rng.choice([",", ";", "\t", "|", " "]))
    named = bool(rng.integers(2))
    text = X.assign(label=np.where(y, "yes", "no")).to_csv(
        sep=separator,
        decimal=str(rng.choice([".", ","])),
        header=named,
        index=False,
        na_rep=str(rng.choice(["?", "NA"] if separator == " " else ["?", "NA", ""])),
        quoting=int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=str(rng.choice(["\n", "\r\n"])),
    )
    title = "Monthly export\n\n" if named and rng.integers(2) else ""
    return (title + text).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), named


def arff(rng, X, y, keel=False):
    def quote(value):
        if isinstance(value, str):
            return "'" + value.replace("'", "\\'") + "'"
        return ("<null>" if keel else "?") if np.isnan(value) else repr(value)

    lines = ["% made up", "@relation r"]
    for name, values in X.items():
        kind = "real [0, 1]" if keel else "numeric"
        if values.dtype == "category":
            kind = "{" + ", ".join(map(quote, values.cat.categories)) + "}"
        lines.append(f"@attribute {quote(name)} {kind}")
    lines += ["@attribute label {no, yes}", *["@outputs label"] * keel, "@data"]
    for row, positive in zip(X.itertuples(index=False), y, strict=True):
        cells = [*map(quote, row), "yes" if positive else "no"]
        if keel or rng.integers(2):
            lines.append(", ".join(cells))
        else:
            pairs = (f"{j} {cell}" for j, cell in enumerate(cells) if cell not in ("0.0", "no"))
            lines.append("{" + ", ".join(pairs) + "}")
    return "\n".join(lines).encode(), True


def keel(rng, X, y):
    return arff(rng, X, y, keel=True)


def libsvm(rng, X, y):
    lines = ["# made up"]
    for row, positive in zip(X.itertuples(index=False), y, strict=True):
        pairs = " ".join(f"{j}:{value!r}" for j, value in enumerate(row, 1) if value)
        lines.append(f"{'+1' if positive else '-1'} {pairs} # a: b")
    return "\n".join(lines).encode(), False


def parquet(rng, X, y):
    return X.assign(label=y).set_axis(rng.permutation(len(y)) ** 2).to_parquet(), True


@pytest.mark.parametrize(
    ("write", "count"), [(delimited, 60), (arff, 15), (keel, 10), (libsvm, 15), (parquet, 5)]
)
def test_generated_tables_round_trip_exactly(tmp_path, write, count):
    path = tmp_path / "table"
    for seed in range(count):
        rng = np.random.default_rng(seed)
        X, y = generate(rng, text=write is not libsvm)
        content, named = write(rng, X, y)
        path.write_bytes(gzip.compress(content, mtime=0) if rng.integers(2) else content)
        expected = X if named else X.set_axis([f"col{j + 1}" for j in range(X.shape[1])], axis=1)
        features, labels = read_table(path)
        for found in (features, reread(path, read_dataset(path))):
            pd.testing.assert_frame_equal(found, expected, check_exact=True, obj=f"seed {seed}")
        assert labels.tolist() == y.tolist()


@pytest.mark.parametrize("write", [delimited, arff, libsvm, parquet])
def test_a_corrupt_file_is_read_or_rejected_but_never_crashes(tmp_path, write):
    path, refused = tmp_path / "table", 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        content = bytearray(write(rng, *generate(rng, text=write is not libsvm))[0])
        for position in rng.integers(len(content), size=3):
            content[position] = rng.choice(list(b"\n,;\"' :{%9e-"))
        path.write_bytes(content[: rng.integers(len(content) * 3)])
        try:
            read_table(path)
        except RocfrontError:
            refused += 1
    assert refused

"""Writing batches gives what writing the rows one by one gives."""

import io
import itertools

import pyarrow as pa

from rocfront.escaping import csv_text
from rocfront.io.batch_writers import write_csv


def test_csv_in_batches_is_that_of_the_csv_module():
    pieces = [
        "",
        "=",
        "-",
        "+",
        "@",
        "1",
        ".5",
        "e3",
        "a",
        "é",
        " ",
        "\u00a0",
        "\r",
        "\n",
        '"',
        ",",
    ]
    texts = ["".join(parts) for parts in itertools.product(pieces, repeat=3)]
    numbers = [[1.0, -1e-9, 0.1 + 0.2, None][i % 4] for i in range(len(texts))]
    columns = {"=text": pa.array(texts, pa.large_string()), "number": pa.array(numbers)}
    batches = [
        {name: column[start : start + 1000] for name, column in columns.items()}
        for start in range(0, len(texts), 1000)
    ]
    write_csv(stream := io.BytesIO(), batches)
    assert stream.getvalue().decode() == csv_text(list(columns), zip(texts, numbers, strict=True))

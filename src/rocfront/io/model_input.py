"""Reading a file by a model's schema: finding the model's columns in it, and parsing its rows."""

from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

import numpy as np

from rocfront.arrays import Floats
from rocfront.core.predictor import Predictor
from rocfront.errors import RocfrontError
from rocfront.io.conventions import FileColumns
from rocfront.io.formats.opening import errors_with_path, open_table
from rocfront.io.value_labels import labelled_cells, with_single_quotes
from rocfront.messages import note, quote_values
from rocfront.schema.categories import UNSEEN, canonical_label, hashed_name
from rocfront.schema.cells import as_text, caseless_key, first_text, mask_missing_numeric
from rocfront.schema.column import Column
from rocfront.schema.column_lookup import FileLayout, match_names
from rocfront.schema.options import LayoutHints, ReadOptions
from rocfront.schema.raw_table import RawTable, TableStream, raise_cell_error
from rocfront.schema.schema import Schema


class ModelInput:
    """An opened file whose columns are matched to a model's. `open_input` makes one.

    Attributes
    ----------
    path : str
    head : RawTable
        The start of the file, with its names and its notices.
    names : dict
        The file's name for each of the model's columns that it has, by position in the model.
    invalid : dict
        For each optional column with a cell that contradicts the schema, the first such cell and
        its place.
    unseen : Counter
        For each column, the number of cells whose category did not occur in training.
    unseen_examples : dict
        The first such cell of each column.
    """

    def __init__(
        self, predictor: Predictor, path: str, table: TableStream, options: ReadOptions
    ) -> None:
        self.path = path
        self.head = table.head
        self.names = _locate_columns(table.head, predictor, options)
        self.invalid: dict[int, tuple[str, str]] = {}
        self.unseen: Counter[int] = Counter()
        self.unseen_examples: dict[int, str] = {}
        self._predictor = predictor
        self._table = table
        schema = predictor.columns
        columns = [replace(schema.sources[j], name=name) for j, name in self.names.items()]
        if self.head.separator is not None:
            columns = list(map(with_single_quotes, columns))
        trained_separator = None if schema.layout is None else schema.layout.separator
        self._columns = FileColumns(columns, self.head, options, trained_separator, self._read)

    def column(self, j: int) -> Column:
        """Return the model's column `j` as the file writes it."""
        return self._columns.columns[self.names[j]]

    def batches(
        self, more: Iterable[str]
    ) -> Generator[tuple[RawTable, dict[int, Floats]], None, None]:
        """Yield each batch, which also has the columns `more`, and the model's values in it."""
        with errors_with_path(self.path):
            for raw in self._read([*self.names.values(), *more]):
                yield raw, self._parse(raw)

    def whole(self, more: Iterable[str]) -> tuple[RawTable, dict[int, Floats]]:
        """Return all rows as one batch. The columns that nobody asked for are null."""
        with errors_with_path(self.path):
            raw = self._table.whole(self._positions([*self.names.values(), *more]))
            return raw, self._parse(raw)

    def _positions(self, names: Collection[str]) -> list[int]:
        wanted = set(names)
        return [j for j, name in enumerate(self.head.names) if name in wanted]

    def _read(self, names: Collection[str]) -> Generator[RawTable, None, None]:
        """Yield some columns in batches, while another thread reads the next batch."""
        batches = self._table.batches(self._positions(names))
        with closing(batches), ThreadPoolExecutor(1) as pool:
            coming = pool.submit(next, batches, None)
            while (batch := coming.result()) is not None:
                coming = pool.submit(next, batches, None)
                yield batch

    def _parse(self, raw: RawTable) -> dict[int, Floats]:
        """Return the values as `Predictor.decide` takes them: masked where a cell is invalid."""
        cells = dict(zip(raw.names, raw.columns, strict=True))
        for j, name in self.names.items():
            if name in self.head.value_labels:
                labels = self.head.value_labels[name]
                cells[name] = labelled_cells(self.column(j), cells[name], labels)
        converted = self._columns.convert(cells, raw.stored_numbers)
        parsed = {}
        for j, name in self.names.items():
            values, invalid = converted[name]
            if not self._predictor.columns.scores:
                invalid = invalid | np.isinf(values)
            if self.column(j).kind == "category" and UNSEEN in values:
                self.unseen[j] += int(np.sum(values == UNSEEN))
                self.unseen_examples.setdefault(j, first_text(cells[name], values == UNSEEN))
            if invalid.any():
                cell = first_text(cells[name], invalid)
                if j in self._predictor.required:
                    raise_cell_error(raw, name, cells[name], invalid, self.column(j).explain(cell))
                self.invalid.setdefault(j, (cell, raw.describe_row(invalid.argmax())))
                values = np.ma.masked_array(values, invalid)
            parsed[j] = values
        return parsed


@contextmanager
def open_input(predictor: Predictor, path: str, options: ReadOptions) -> Iterator[ModelInput]:
    """Open a file for `predictor`, and check that it has the columns that the decisions need."""
    with ExitStack() as stack:
        with errors_with_path(path):
            table = stack.enter_context(open_table(path, options, _layout_hints(predictor)))
            opened = ModelInput(predictor, path, table, options)
        yield opened


def _layout_hints(predictor: Predictor) -> LayoutHints:
    schema = predictor.columns
    used = tuple(str(schema.names[j]) for j in (*predictor.required, *predictor.optional))
    layout = schema.layout
    if layout is None:
        names = tuple(name for name in schema.names if schema.named and isinstance(name, str))
        return LayoutHints(names=names, keep_all_rows=True, used=used)
    return LayoutHints(
        target=layout.target,
        names=layout.names,
        has_header=layout.named,
        keep_all_rows=True,
        separator=layout.separator,
        encoding=layout.encoding,
        subheaders=layout.subheaders,
        used=used,
    )


def _locate_columns(head: RawTable, predictor: Predictor, options: ReadOptions) -> dict[int, str]:
    """Return the file's name for each required column, and for each optional one that it has."""
    schema = predictor.columns
    features = [str(name) for name in schema.names]
    required = [features[j] for j in predictor.required]
    hidden = head.option_indices(options, "drop")
    present = [name for j, name in enumerate(head.names) if j not in hidden]
    found = None
    if head.has_header or schema.layout is None:
        found = _match_by_name(schema, present, required)
    if found is None:
        found = _match_by_position(head, schema, present, required)
    wanted = sorted((*predictor.required, *predictor.optional))
    names = {j: found[features[j]] for j in wanted if features[j] in found}
    if head.has_header and any(caseless_key(names[j]) != caseless_key(features[j]) for j in names):
        template = (
            "The columns {names:cells} were matched by position. If those are not names but the "
            "first row, set {header:option} to false."
        )
        head.notices.append(note("matched_by_position", template, names=head.names))
    return names


def _match_by_name(
    schema: Schema, present: list[str], required: list[str]
) -> dict[str, str] | None:
    """Return the file's name for each feature, or None if its position has to tell."""
    features = [str(name) for name in schema.names]
    layout = schema.layout
    known = {*features, *(() if layout is None else layout.names)}
    for name in required:
        if f"{name} (2)" in present and f"{name} (2)" not in known:
            raise RocfrontError(f"Several columns are named {name!r}. Rename all but one.")
    found = match_names(features, present, known)
    if layout is None:
        had_names = schema.named and not all(isinstance(name, int) for name in schema.names)
    else:
        had_names = layout.named
    # Generated names such as x1 may meet some of the file's own by chance.
    is_chance = layout is None and len(found) < len(features) == len(present)
    if not had_names and (is_chance or not found):
        return None
    lacking = [name for name in required if name not in found]
    if lacking:
        noun = "column" if len(lacking) == 1 else "columns"
        raise RocfrontError(
            f"The file lacks the training {noun} {quote_values(lacking)}. Give every column that "
            "the model uses, under its name in training."
        )
    return {name: present[j] for name, j in found.items()}


def _match_by_position(
    head: RawTable, schema: Schema, present: list[str], required: list[str]
) -> dict[str, str]:
    """Return the file's name for each training column, where one of the files has no header."""
    features = [str(name) for name in schema.names]
    layout = schema.layout
    order = features if layout is None else layout.order_of(len(present), features)
    if order is None or len(order) != len(present) or not set(required) <= set(order):
        raise RocfrontError(
            f"The file's {len(present)} columns cannot be matched by position. Give those of "
            f"training in their order, or name them {quote_values(features)} in a header."
        )
    found = dict(zip(order, present, strict=True))
    if layout is not None and layout.target in order[:-1]:
        _check_target_position(head, head.names.index(found[layout.target]), layout)
    return found


def _check_target_position(head: RawTable, j: int, layout: FileLayout) -> None:
    """Reject a file that has the training file's width, but no label in the target's position."""
    cells = mask_missing_numeric(as_text(head.columns[j][:1000]), None)
    values = [canonical_label(cell) for cell in cells.drop_null().to_pylist()]
    known = set(map(canonical_label, layout.labels))
    if values and known.isdisjoint([*values, *map(hashed_name, values)]):
        raise RocfrontError(
            f"Column {j + 1} held the target in training, but here holds "
            f"{quote_values(values, 3)}. Give the training columns in their order, with the target "
            "blank or left out."
        )

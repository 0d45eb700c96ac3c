"""Reading a file's rows in batches, by a model's schema.

`open_input` matches the file's columns to the model's, and `ModelInput.process` parses the rows.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from rocfront.arrays import Floats
from rocfront.core.predictor import Predictor
from rocfront.errors import RocfrontError
from rocfront.io.conventions import ConventionSurvey, as_declared
from rocfront.io.file_lookup import locate_columns
from rocfront.io.formats.delimited import strip_single_quotes, unquote
from rocfront.io.formats.opening import NO_ROWS_MESSAGE, errors_with_path, open_table
from rocfront.io.layout.hints import LayoutHints
from rocfront.io.single_quotes import keeps_single_quotes
from rocfront.io.value_labels import labelled_cells
from rocfront.messages import quote_value, quote_values
from rocfront.schema.cells import TEXT, Cells, as_text, caseless_key, contains_byte
from rocfront.schema.column import Column, InvalidCellError
from rocfront.schema.column_forms import describe_form
from rocfront.schema.options import ReadOptions
from rocfront.schema.parsing.categories import UNSEEN
from rocfront.schema.parsing.missing import mask_missing, text_markers
from rocfront.schema.raw_table import RawTable, TableStream, raise_cell_error
from rocfront.schema.schema import Schema

Result = TypeVar("Result")


class InputBatch(NamedTuple):
    """Consecutive rows of a file.

    Attributes
    ----------
    rows : int
        Their number.
    values : dict
        The columns that the model reads, by their position in it, as `Predictor.decide` takes them.
    cells : dict
        The columns that were asked for by name, as unparsed Arrow arrays.
    originals : dict
        In a Parquet file, the same columns in the types that it stores.
    """

    rows: int
    values: dict[int, Floats]
    cells: dict[str, Cells]
    originals: dict[str, Cells]


class UnseenCategories:
    """Counts the cells whose category did not occur in the training data.

    Attributes
    ----------
    rows : int
        The number of rows with at least one such cell.
    counts : dict
        The number of such cells in each column that has any.
    examples : dict
        The first such cell in each of those columns.
    """

    def __init__(self) -> None:
        self.rows = 0
        self.counts: dict[Any, int] = {}
        self.examples: dict[Any, str] = {}

    def add(self, columns: dict[Any, tuple[Floats, Cells]]) -> None:
        """Count in the codes and the cells of a batch's categorical columns."""
        rows = np.False_
        for name, (codes, cells) in columns.items():
            if (unseen := np.asarray(codes) == UNSEEN).any():
                self.counts[name] = self.counts.get(name, 0) + int(unseen.sum())
                self.examples.setdefault(name, _text_at(cells, int(unseen.argmax())))
                rows = rows | unseen
        self.rows += int(rows.sum())


class _OtherConvention(Exception):
    """The file writes numbers or dates in another way, so its rows must be read again."""


class ModelInput:
    """A file whose columns are matched to a model's. `open_input` makes one.

    Attributes
    ----------
    path : str
    names : list of str
        All the file's columns.
    unseen : UnseenCategories
        Of the rows that were processed.
    """

    def __init__(
        self, predictor: Predictor, path: str, stream: TableStream, options: ReadOptions
    ) -> None:
        head, columns = stream.head, predictor.columns
        self.path, self.names, self.unseen = path, list(head.names), UnseenCategories()
        self._predictor, self._stream = predictor, stream
        hidden = head.option_indices(options, "drop")
        found = locate_columns(head, columns, predictor.required, predictor.optional, hidden)
        self._positions = dict(sorted(found.items()))
        if head.has_header and any(
            caseless_key(head.names[k]) != caseless_key(str(columns.names[j]))
            for j, k in found.items()
        ):
            head.notes.append(
                f"The columns {quote_values(head.names)} were matched by position. If those are "
                "not names but the first row, set the option `header` to false."
            )
        trained_separator = None if columns.layout is None else columns.layout.separator
        self._context = options, head.separator, trained_separator
        declared = as_declared([columns.sources[j] for j in self._positions], *self._context)
        self._sources = dict(zip(self._positions, declared, strict=True))
        for j, k in self._positions.items():
            source, layout = self._sources[j], head.declared_formats.get(head.names[k])
            if layout and source.kind == "date":
                datetime = replace(source.datetime, formats=(layout,))
                self._sources[j] = replace(source, datetime=datetime)
        self._is_surveyed = False
        self._invalid_optional: dict[int, str] = {}

    @property
    def notes(self) -> list[str]:
        """What was assumed about the file."""
        return list(dict.fromkeys(self._stream.head.notes))

    @property
    def warnings(self) -> list[str]:
        """What the user should check, as far as the rows were processed."""
        columns, optional = self._predictor.columns, self._predictor.optional
        messages = [*self._stream.head.warnings, *self._invalid_optional.values()]
        if absent := [str(columns.names[j]) for j in optional if j not in self._positions]:
            messages.append(
                f"The scores are blank, because the file lacks {quote_values(absent)}, which the "
                "model's other rules test. The predictions are not affected."
            )
        return list(dict.fromkeys(messages))

    def process(
        self, consume: Callable[[Iterator[InputBatch]], Result], names: Sequence[str] = ()
    ) -> Result:
        """Give `consume` all rows in batches, with the cells of the columns `names`.

        If the file turns out to have another decimal mark or date order throughout, the batches
        end with an exception, and `consume` is called a second time to start afresh.
        """
        while True:
            self.unseen, self._invalid_optional = UnseenCategories(), {}
            try:
                with closing(self._batches(names)) as batches:
                    return consume(batches)
            except _OtherConvention:
                continue

    @property
    def head(self) -> RawTable:
        """The first rows, with what is known of the file and the reader's own messages."""
        return self._stream.head

    def read_whole(self, positions: Sequence[int]) -> RawTable:
        """Return every row, unparsed. All columns but one or more `positions` are left blank."""
        wanted = sorted(set(positions))
        with errors_with_path(self.path):
            parts = list(self._stream.read(wanted))
        lines = np.concatenate([part.line_numbers for part in parts])
        columns = [pa.nulls(len(lines), TEXT)] * len(self.names)
        for k, position in enumerate(wanted):
            cells = pa.concat_arrays([part.columns[k] for part in parts])
            columns[position] = cells if self.head.separator is None else strip_single_quotes(cells)
        stored = {
            name: np.concatenate([part.stored_numbers[name] for part in parts])
            for name in parts[0].stored_numbers
        }
        read = {self.names[position] for position in wanted}
        return replace(
            self.head,
            columns=columns,
            line_numbers=lines,
            stored_numbers=stored,
            declared_levels=self._trained_levels(columns) | self.head.declared_levels,
            value_labels={n: labels for n, labels in self.head.value_labels.items() if n in read},
        )

    def _trained_levels(self, columns: list[Cells]) -> dict[str, list[str]]:
        """Return the levels of the model's ordered columns, where the file has no others."""
        found, missing = {}, self._context[0].missing
        for j, k in self._positions.items():
            if self._sources[j].ordered:
                levels, cells = list(map(str, self._sources[j].categories)), as_text(columns[k])
                present = mask_missing(cells, text_markers(cells, missing)).drop_null().unique()
                if len(present) and set(present.to_pylist()) <= set(levels):
                    found[self.names[k]] = levels
        return found

    def _batches(self, names: Sequence[str]) -> Generator[InputBatch, None, None]:
        extra = {name: self.names.index(name) for name in names}
        wanted = sorted({*self._positions.values(), *extra.values()})
        is_empty = True
        with errors_with_path(self.path), closing(_ahead(self._stream.read(wanted))) as tables:
            for raw in tables:
                is_empty, by_position = False, dict(zip(wanted, raw.columns, strict=True))
                cells = {j: self._cells(j, by_position[k]) for j, k in self._positions.items()}
                values = {j: self._parse(j, raw, cells[j]) for j in cells}
                self.unseen.add(
                    {
                        self._predictor.columns.names[j]: (values[j], cells[j])
                        for j, source in self._sources.items()
                        if source.kind == "category"
                    }
                )
                asked = {name: by_position[k] for name, k in extra.items()}
                if raw.separator is not None:
                    asked = {name: strip_single_quotes(column) for name, column in asked.items()}
                originals = {name: raw.originals[name] for name in asked if raw.originals}
                yield InputBatch(len(raw.line_numbers), values, asked, originals)
            if is_empty:
                raise RocfrontError(NO_ROWS_MESSAGE)

    def _cells(self, j: int, cells: Cells) -> Cells:
        """Apply a file's value labels, or remove single quotes that training did not keep."""
        head = self._stream.head
        if labels := head.value_labels.get(head.names[self._positions[j]]):
            return labelled_cells(self._sources[j], cells, labels)
        if head.separator is None or not contains_byte(cells, "'"):
            return cells
        return cells if keeps_single_quotes(self._sources[j]) else unquote(cells)

    def _parse(self, j: int, raw: RawTable, cells: Cells) -> Floats:
        name = self._stream.head.names[self._positions[j]]
        try:
            values = self._predictor.parse(j, cells, self._sources[j], raw.stored_numbers.get(name))
        except InvalidCellError as error:
            self._check_conventions()
            raise_cell_error(raw, name, cells, np.arange(len(cells)) == error.row, error.problem)
        if np.ma.is_masked(values) and j not in self._invalid_optional:
            self._check_conventions()
            row = int(np.ma.getmaskarray(values).argmax())
            self._invalid_optional[j] = (
                f"Column {name!r} has {quote_value(_text_at(cells, row))} in "
                f"{raw.describe_row(row)}, which does not fit the training data. Only the model's "
                "other rules test it, so such rows get a prediction but no score."
            )
        return values

    def _check_conventions(self) -> None:
        """At the first invalid cell, see whether the whole file follows another convention."""
        if self._is_surveyed:
            return
        self._is_surveyed = True
        sources = {j: s for j, s in self._sources.items() if s.kind != "category"}
        survey = ConventionSurvey(list(sources.values()), *self._context)
        with closing(_ahead(self._stream.read([self._positions[j] for j in sources]))) as tables:
            for raw in tables if sources else ():
                for (j, source), cells in zip(sources.items(), raw.columns, strict=True):
                    survey.add(source.name, self._cells(j, cells))
        resolved = dict(zip(sources, survey.resolve(), strict=True))
        if resolved != sources:
            head = self._stream.head
            head.notes += _describe_changes(sources, resolved)
            for old, new in zip(sources.values(), resolved.values(), strict=True):
                if (new.kind, new.number.exponent) != (old.kind, old.number.exponent):
                    # A model that saw only numbers cannot know whether they had this unit.
                    is_guess = old.kind == "number" and not old.number.exponent
                    (head.warnings if is_guess else head.notes).append(describe_form(new))
            self._sources |= resolved
            raise _OtherConvention


@contextmanager
def open_input(predictor: Predictor, path: str, **options: Any) -> Iterator[ModelInput]:
    """Open a file for `predictor`. The `options` are the keyword-only arguments of `read_table`.

    Raises
    ------
    RocfrontError
        If the file is unreadable, or lacks a column that the decision depends on.
    """
    checked = ReadOptions.check(options)
    with ExitStack() as stack:
        with errors_with_path(path):
            names = predictor.columns.names
            used = tuple(str(names[j]) for j in (*predictor.required, *predictor.optional))
            hints = replace(layout_hints(predictor.columns), used=used)
            stream = stack.enter_context(open_table(path, checked, hints))
            table = ModelInput(predictor, path, stream, checked)
        yield table


def layout_hints(columns: Schema) -> LayoutHints:
    """Return what the model knows about the layout of a file for it."""
    if (layout := columns.layout) is None:
        names = tuple(name for name in columns.names if columns.named and isinstance(name, str))
        return LayoutHints(None, names, keep_all_rows=True)
    return LayoutHints(
        layout.target,
        layout.names,
        layout.named,
        keep_all_rows=True,
        separator=layout.separator,
        encoding=layout.encoding,
        subheaders=layout.subheaders,
    )


def _ahead(batches: Generator[RawTable, None, None]) -> Generator[RawTable, None, None]:
    """Yield the batches, while another thread reads the next."""
    with closing(batches), ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch


def _text_at(cells: Cells, row: int) -> str:
    return str(as_text(cells[row : row + 1])[0].as_py())


def _describe_changes(before: dict[int, Column], after: dict[int, Column]) -> list[str]:
    """Return a note for each convention in which the file differs from the training file."""
    notes = []
    for old, new in zip(before.values(), after.values(), strict=True):
        if new.number.decimal != old.number.decimal:
            notes.append(
                f"The whole file has {new.number.decimal!r} as its decimal mark, unlike the "
                "training data, and was read so. The option `decimal` declares the mark."
            )
        if new.number.prefix != old.number.prefix:
            notes.append(f"Column {new.name!r} has {new.number.prefix!r}, which training lacked.")
        if new.kind == "date" and new.datetime.dayfirst != old.datetime.dayfirst:
            first = "day" if new.datetime.dayfirst else "month"
            notes.append(
                f"The dates of the whole file have the {first} first, and were read so. The option "
                "`dayfirst` declares the order."
            )
    return notes

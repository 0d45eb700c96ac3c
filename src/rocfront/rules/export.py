"""What can be exported: a `Rule`, or a sum with its threshold. Each becomes a tree to print."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from rocfront.rules.expressions import POINTS_PER_UNIT, RuleSum, Score, Tree, term_in_tree
from rocfront.rules.text import TextPrinter
from rocfront.schema.schema import Schema
from rocfront.sql.names import dialect_name


class Exportable(ABC):
    """A decision or a score that can be written as text, SQL and Python."""

    @abstractmethod
    def tree(self, columns: Schema | None) -> Tree:
        """Return it as a tree on the source `columns`."""

    def at_prevalence(self, prevalence: float | None) -> Self:
        """Return the same decision, with any risks that it lists at that share of positives."""
        return self

    def to_text(self, columns: Schema | None = None) -> str:
        """Return it for a person to read, in the units of `columns`."""
        return TextPrinter().whole(self.tree(columns))

    def to_sql(self, columns: Schema | None = None, dialect: str | None = None) -> str:
        """Return one SQL expression on the source `columns`, which is never NULL."""
        from rocfront.rules.sql import SqlPrinter

        name = dialect_name(dialect)
        return SqlPrinter(self.tree(columns), name, columns).whole()

    def to_python(self, columns: Schema | None = None) -> str:
        """Return a module that defines ``predict(row)``, and for a sum ``score(row)``."""
        from rocfront.rules.python import PythonPrinter

        return PythonPrinter(self.tree(columns)).whole()


@dataclass(frozen=True)
class SumExport(Exportable):
    """Whether the log-odds of `rules` reach `threshold` or, if that is None, the log-odds."""

    rules: RuleSum
    columns: Schema
    threshold: float | None

    def tree(self, columns: Schema | None) -> Tree:
        """Return the sum on its own columns."""
        terms = tuple(term_in_tree(term, self.columns) for term in self.rules.terms)
        return Score(self.rules._replace(terms=terms), self._least_points())

    def to_sql(self, columns: Schema | None = None, dialect: str | None = None) -> str:
        """Return one SQL expression on its own columns, which is never NULL."""
        return super().to_sql(self.columns, dialect)

    def _least_points(self) -> float | None:
        """Return the fewest points whose log-odds reach the threshold."""
        if self.threshold is None or math.isinf(self.threshold):
            return self.threshold
        points = math.floor(self.threshold * POINTS_PER_UNIT) - 1
        while points / POINTS_PER_UNIT < self.threshold:
            points += 1
        return points

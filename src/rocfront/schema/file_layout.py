"""What is known of a training file as a whole, and how its column names are matched."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from rocfront.errors import RocfrontError
from rocfront.schema.cells import caseless_key


@dataclass(frozen=True)
class FileLayout:
    """The layout of a training file. The field names are keys of the saved-model format.

    Attributes
    ----------
    names : tuple of str
        All the file's columns, features or not.
    named : bool
        Whether the names came from a header.
    target : str
        The column of labels.
    labels : tuple of str
        Up to 1,000 of its classes. A rare or personal one is there as its `hashed_name`.
    group : str or None
        The column of groups.
    separator : str or None
        The delimiter, if the file is delimited text.
    encoding : str or None
        The option of that name.
    subheaders : tuple of tuple of str, or None
        The non-blank cells of the header's further rows, such as units. None in format 1.
    positive : str or None
        The class that was read as positive. None in format 1.
    positives : tuple of str
        The classes that make up `positive`, if there are several.
    """

    names: tuple[str, ...]
    named: bool
    target: str
    labels: tuple[str, ...]
    group: str | None = None
    separator: str | None = None
    encoding: str | None = None
    subheaders: tuple[tuple[str, ...], ...] | None = None
    positive: str | None = None
    positives: tuple[str, ...] = ()

    def order_of(self, width: int, features: Sequence[str]) -> Sequence[str] | None:
        """Return the names of `width` unnamed columns: all, all but the target, or the features."""
        unlabelled = [name for name in self.names if name != self.target]
        return next((o for o in (self.names, unlabelled, features) if len(o) == width), None)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data that is strict JSON."""
        subheaders = None if self.subheaders is None else list(map(list, self.subheaders))
        lists = {"names": list(self.names), "labels": list(self.labels), "subheaders": subheaders}
        saved = vars(self) | lists | {"positives": list(self.positives)}
        if not self.positives:
            del saved["positives"]
        return saved

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Rebuild what `to_dict` returned. Other keys are ignored."""
        names, labels = tuple(saved["names"]), tuple(saved["labels"])
        target, group, separator = saved["target"], saved["group"], saved["separator"]
        encoding, positives = saved.get("encoding"), tuple(saved.get("positives", ()))
        texts = (*names, *labels, *positives, target, group or "", separator or "", encoding or "")
        if not all(isinstance(text, str) for text in texts):
            raise RocfrontError("Its record of the training file is not text.")
        rows = saved.get("subheaders")
        subheaders = None if rows is None else tuple(tuple(map(str, row)) for row in rows)
        named, positive = bool(saved["named"]), saved.get("positive")
        positive = positive if isinstance(positive, str) else None
        return cls(
            names,
            named,
            target,
            labels,
            group,
            separator,
            encoding,
            subheaders,
            positive,
            positives,
        )


def match_names(
    wanted: Iterable[str], present: Sequence[str], known: Collection[str]
) -> dict[str, int]:
    """Return the index in `present` of each name of `wanted` that is there.

    Case and spacing may differ if that leaves one match, which is not another of the `known` names.
    """
    exact = {name: j for j, name in enumerate(present)}
    by_key: dict[str, list[int]] = {}
    for j, name in enumerate(present):
        if name not in known:
            by_key.setdefault(caseless_key(name), []).append(j)
    absent: dict[str, int] = {}
    for name in known:
        if name not in exact:
            absent[caseless_key(name)] = absent.get(caseless_key(name), 0) + 1
    found = {}
    for name in wanted:
        if name in exact:
            found[name] = exact[name]
        elif len(matches := by_key.get(key := caseless_key(name), [])) == absent.get(key) == 1:
            found[name] = matches[0]
    return found

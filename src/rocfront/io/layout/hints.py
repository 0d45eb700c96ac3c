"""What the caller already knows about a file's layout."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LayoutHints:
    """Prior knowledge that helps to detect the delimiter, the header and the footer.

    Attributes
    ----------
    target : object
        The target column as the user gave it. A row that contains its name is probably the header.
    names : tuple of str
        At prediction, the column names of the training file.
    has_header : bool
        At prediction, whether the training file had a header.
    keep_all_rows : bool
        Whether every row below the header is data, as prediction needs: also one that is blank, or
        that looks like a total, a footnote or the header.
    separator, encoding : str or None
        At prediction, the training file's delimiter, and its encoding if that was declared.
    subheaders : tuple of tuple of str, or None
        At prediction, the training file's `RawTable.subheaders`, if they are known.
    used : tuple of str, or None
        At prediction, the names of the columns that will be parsed, if they are known.
    """

    target: object = None
    names: tuple[str, ...] = ()
    has_header: bool = True
    keep_all_rows: bool = False
    separator: str | None = None
    encoding: str | None = None
    subheaders: tuple[tuple[str, ...], ...] | None = None
    used: tuple[str, ...] | None = None

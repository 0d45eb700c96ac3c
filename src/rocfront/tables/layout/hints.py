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
        Whether to keep a last row that could be either a footnote or data, as prediction must.
    """

    target: object = None
    names: tuple[str, ...] = ()
    has_header: bool = True
    keep_all_rows: bool = False

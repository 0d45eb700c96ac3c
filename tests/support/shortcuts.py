"""Leave out of a command the costly steps that a test does not look at."""

from contextlib import contextmanager
from unittest import mock

from rocfront.io.formats import files
from rocfront.report.card import figures
from rocfront.validation import fitting, review


@contextmanager
def without_standard_baselines():
    """Skip the best column and the logistic regression, which take most of a small fit's time."""
    with mock.patch.object(fitting, "standard_baselines", return_value=[]):
        yield


@contextmanager
def without_cut_offs():
    """Skip the markers' cut-offs of the JSON and the card, which each take a bootstrap."""
    with mock.patch.object(review, "cut_off", return_value=None):
        yield


@contextmanager
def without_drawing():
    """Build a card's figures with their alternative texts, and render each as an empty image."""

    def panel(axes, name, alt, **_):
        return {"name": name, "alt": alt, "svg": "<svg/>", "files": {}}

    with mock.patch.object(figures, "_panel", panel):
        yield


@contextmanager
def in_small_batches():
    """Read a text file 500 bytes at a time, so that a few hundred rows make several batches."""
    with mock.patch.object(files, "BLOCK_BYTES", 500):
        yield

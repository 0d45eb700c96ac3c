"""Pickling by stable names, so that moving a module does not invalidate users' pickles.

By default a pickle names the module that defines an object's class, and every submodule of
rocfront is private. Classes that users can pickle therefore inherit from `PickledByName`, and their
pickles call ``rocfront.unpickle_instance`` with the name of the class alone.
"""

from importlib import import_module
from typing import Any, SupportsIndex

import rocfront

SAVED_STATE = "__saved_state__"
"""The key of a pickled state under which an object's private attributes are in their saved form."""

# Classes whose instances reach users although `rocfront` does not export them.
_UNEXPORTED = {
    "CellError": "rocfront.schema.frames",
    "Scaling": "rocfront.evolution.preprocessing",
}


class PickledByName:
    """Mixin that keeps the defining module of a class out of the pickles of its instances.

    A user's subclass is pickled under its own module and name, as usual.
    """

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        cls = type(self)
        if not _is_ours(cls):
            return super().__reduce_ex__(protocol)
        # A private class of errors is pickled as its nearest base class that has a stable name.
        name = next(base.__name__ for base in cls.__mro__ if base.__name__ in stable_names())
        state = self.__getstate__()
        if isinstance(self, BaseException):
            public = {key: value for key, value in vars(self).items() if not _is_ours(type(value))}
            state = {"args": self.args, **public}
        return rocfront.unpickle_instance, (name,), state


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("rocfront.")


def stable_names() -> list[str]:
    """Return the names by which pickles know classes."""
    return [*dir(rocfront), *_UNEXPORTED]


def stable_class(name: str) -> Any:
    """Return the class that pickles know as `name`."""
    return getattr(import_module(_UNEXPORTED.get(name, "rocfront")), name)

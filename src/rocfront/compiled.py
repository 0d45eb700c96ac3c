"""The decorator behind every numba kernel, and the disk cache of their machine code.

numba freezes global values and callees into a function's machine code, but its own cache checks
only the file that defines the function. This cache is content-addressed instead: an entry is named
after a fingerprint of everything that the machine code depends on. Paths, line numbers, comments
and docstrings are not part of it, so copies of the package share their entries.

The cache needs some of numba's internals, and only `_DiskCache` and `kernel` touch them. If one is
missing, or if a dependency cannot be fingerprinted, the kernel is compiled in every process.
"""

import dis
import hashlib
import inspect
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.core import event
from numba.extending import intrinsic

from rocfront.cache import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
# Increase this when the layout of an entry changes.
_ENTRY_FORMAT = 1
# Code from these packages is identified by its name, because their versions are in every key.
_VERSIONED = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}
# The settings of `numba.config` that change the generated code.
_CODEGEN_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")
# The functions and variables that a module of LLVM IR uses without defining them.
_EXTERNAL_SYMBOL = re.compile(r'^(?:declare [^@\n]*|(?=@\S+ = external ))@"?([\w.$]+)', re.M)

# The name of each kernel's Python function, and each fingerprint that it has had in this process.
_names: dict[Callable[..., Any], str] = {}
_fingerprints: dict[Callable[..., Any], set[str]] = {}


def kernel(function: F) -> F:
    """Compile `function` on its first call, and cache the machine code for later processes.

    The kernel releases the GIL and follows NumPy's rules for division by zero. It is cached if it
    refers only to numbers, strings, tuples, arrays, other kernels, numba intrinsics, NumPy and the
    standard library, and takes only scalars, arrays and tuples.
    """
    dispatcher = numba.njit(**_OPTIONS)(function)
    _names[function] = function.__qualname__
    if hasattr(dispatcher, "_cache"):
        dispatcher._cache = _DiskCache(function, dispatcher._cache)  # noqa: SLF001
    return cast(F, dispatcher)


def inner_kernel(function: F) -> F:
    """Like `kernel`, for a function that only kernels call, and Python must not.

    It gets no wrapper for calls from Python, which can take longer to compile than it does itself.
    Its machine code is cached as part of its callers'.
    """
    _names[function] = function.__qualname__
    wrappers: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(**_OPTIONS, **wrappers)(function))


def _popcount(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


def _trailing_zeros(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), generate


# For kernels: the number of set bits of a 64-bit word, and the index of the lowest.
popcount: Any = intrinsic(_popcount)
trailing_zeros: Any = intrinsic(_trailing_zeros)


class _DiskCache:
    """Takes the place of a dispatcher's cache, with one file per signature and processor.

    There is no shared index and files are renamed into place, so concurrent processes need no lock.
    Any failure, of the disk or of numba's internals, counts as a cache miss.
    """

    def __init__(self, function: Callable[..., Any], null_cache: Any) -> None:
        self._function = function
        self._null_cache = null_cache

    def __getattr__(self, name: str) -> Any:
        return getattr(self._null_cache, name)

    def load_overload(self, *arguments: Any, **_: Any) -> Any:
        """Return numba's compile result for a signature, or None to have it compiled."""
        with suppress(Exception):
            from numba.core.compiler import CompileResult

            signature, context = arguments
            fingerprint = _fingerprint(self._function)
            # numba derives symbol names from this name and a per-process counter. Two closures
            # that were compiled by different processes could otherwise resolve to the same code.
            self._function.__qualname__ = f"{_names[self._function]}_{fingerprint[:12]}"
            entry = self._path(signature, context.codegen()).read_bytes()
            checksum, content = entry[:32], entry[32:]
            if hashlib.sha256(content).digest() == checksum:
                symbols, payload = pickle.loads(content)
                self._prepare(context, symbols)
                return CompileResult._rebuild(context, *payload)  # noqa: SLF001
        return None

    def save_overload(self, *arguments: Any, **_: Any) -> None:
        """Store numba's compile result for a signature."""
        with suppress(Exception):
            from numba.core.serialize import dumps

            signature, result = arguments
            # Such code holds addresses that are valid in this process only.
            if result.library.has_dynamic_globals or result.lifted:
                return
            path = self._path(signature, result.codegen)
            symbols = _EXTERNAL_SYMBOL.findall(result.library.get_llvm_str())
            content = dumps(([s for s in symbols if not s.startswith("llvm.")], result._reduce()))  # noqa: SLF001
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")
            try:
                partial.write_bytes(hashlib.sha256(content).digest() + content)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = (
            _ENTRY_FORMAT,
            _OPTIONS,
            (sys.version_info[:], sys.implementation.cache_tag, getattr(sys, "abiflags", "")),
            (np.__version__, sys.modules["llvmlite"].__version__),
            [getattr(numba.config, name, None) for name in _CODEGEN_SETTINGS],
            codegen.magic_tuple(),
            _describe(signature, ()),
            _fingerprint(self._function),
        )
        folder = cache_folder() / f"numba-{numba.__version__}"
        return folder / f"{self._function.__name__}-{_digest(key)}.kernel"

    @staticmethod
    def _prepare(context: Any, symbols: list[str]) -> None:
        """Make the external `symbols` of a cached kernel available to the linker.

        A full refresh of numba's context imports all of its implementations, and with them
        scipy.linalg, which takes longer than a short job. Most kernels need only numba's runtime.
        """
        with suppress(Exception):
            from llvmlite.binding import address_of_symbol
            from numba.core.runtime import rtsys

            rtsys.initialize(context)
            if all(map(address_of_symbol, symbols)):
                return
        context.refresh()


class _UncacheableError(Exception):
    """A kernel depends on something whose changes a fingerprint would miss."""


def _fingerprint(function: Any, callers: tuple[Any, ...] = ()) -> str:
    """Hash a function's bytecode with the current values of its globals, closure and defaults."""
    if function in callers:
        return f"recursive call {callers[::-1].index(function)}"
    instructions, references = _disassemble(function.__code__)
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    closure = dict(zip(function.__code__.co_freevars, cells, strict=True))
    scopes = {"global": function.__builtins__ | function.__globals__, "closure": closure}
    values = [function.__defaults__, tuple((function.__kwdefaults__ or {}).items())]
    for scope, name, *attributes in references:
        value = scopes[scope][name]
        while attributes and isinstance(value, ModuleType):
            value = getattr(value, attributes.pop(0))
        values.append(value)
    identity = function.__module__, _names.get(function, function.__qualname__)
    fingerprint = _digest((identity, instructions, _describe(tuple(values), (*callers, function))))
    # If a value is rebound at run time, code that was compiled with the old one stays in memory and
    # gets linked into callers. It must not be stored under the new fingerprint.
    history = _fingerprints.setdefault(function, set())
    history.add(fingerprint)
    if len(history) > 1:
        raise _UncacheableError(identity)
    return fingerprint


@cache
def _disassemble(code: CodeType) -> tuple[str, list[list[str]]]:
    """Return a hash of the instructions, and each outside reference as [scope, name, *attributes].

    Constants enter through the instructions that load them, which leaves the docstring out.
    """
    instructions: list[Any] = []
    references: list[list[str]] = []
    reference: list[str] = []
    for instruction in dis.get_instructions(code):
        operation, operand = instruction.opname, instruction.argval
        if operation in ("EXTENDED_ARG", "NOP"):
            continue
        if operation in ("IMPORT_NAME", "LOAD_NAME"):
            raise _UncacheableError(operand)
        if operation in ("LOAD_ATTR", "LOAD_METHOD"):
            reference.append(operand)
        elif operation == "LOAD_GLOBAL":
            references.append(reference := ["global", operand])
        elif operation == "LOAD_DEREF" and operand in code.co_freevars:
            references.append(reference := ["closure", operand])
        else:
            reference = []
        if isinstance(operand, CodeType):
            operand, nested = _disassemble(operand)
            references += [r for r in nested if r[0] == "global" or r[1] in code.co_freevars]
        elif instruction.opcode in dis.hasconst:
            # Python 3.11 does not resolve the operand of every such instruction.
            operand = _describe(code.co_consts[cast(int, instruction.arg)], ())
        instructions.append((operation, operand))
    handlers = getattr(code, "co_exceptiontable", None)
    return _digest((inspect.getargs(code), code.co_argcount, handlers, instructions)), references


def _describe(value: Any, callers: tuple[Any, ...]) -> Any:
    """Return a structure whose ``repr`` identifies `value` in any process."""
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        layout = value.shape, value.strides, value.dtype.descr
        return type(value).__name__, layout, hashlib.sha256(value.tobytes()).hexdigest()
    if type(value) in (float, complex):
        # Unlike repr, the bytes tell NaNs apart.
        return np.array(value).tobytes()
    if value is None or value is ... or type(value) in (bool, int, str, bytes, slice):
        return repr(value)
    if isinstance(value, tuple):
        return _describe(type(value), callers), [_describe(item, callers) for item in value]
    if isinstance(value, frozenset):
        return "frozenset", sorted(repr(_describe(item, callers)) for item in value)
    if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
        defaults = _describe(value.__new__.__defaults__, callers)
        return value.__module__, value.__qualname__, value._fields, defaults
    if isinstance(value, np.dtype):
        return "dtype", value.descr
    if isinstance(value, types.Type):
        return _describe_numba_type(value, callers)
    if isinstance(value, ModuleType):
        if value.__name__.partition(".")[0] in _VERSIONED:
            return "module", value.__name__
    elif isinstance(value, np.ufunc):
        name = value.__name__
        if getattr(np, name, None) is value:
            return "ufunc", name
    elif callable(value):
        return _describe_callable(value, callers)
    raise _UncacheableError(value)


def _describe_callable(value: Any, callers: tuple[Any, ...]) -> Any:
    module, name = getattr(value, "__module__", None) or "", getattr(value, "__name__", "")
    if module.partition(".")[0] in _VERSIONED and getattr(sys.modules[module], name, None) is value:
        return module, name
    function = getattr(value, "__wrapped__", None)
    # Other callees are opaque: an overload is defined elsewhere, and a function that numba caches
    # by itself may be stale already.
    if function in _names or type(value).__module__ == "numba.core.extending":
        return _fingerprint(function, callers)
    raise _UncacheableError(value)


def _describe_numba_type(value: Any, callers: tuple[Any, ...]) -> Any:
    if isinstance(value, types.BaseTuple):
        container = getattr(value, "instance_class", tuple)
        return _describe((container, *cast(Any, value)), callers)
    if isinstance(value, types.Omitted):
        return "omitted", _describe(value.value, callers)
    named_in_full = types.Array, types.Boolean, types.NoneType, types.Number, types.UnicodeType
    if isinstance(value, named_in_full):
        return "type", str(value)
    raise _UncacheableError(value)


def _digest(description: Any) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()[:32]


class _CompilationNotice(event.Listener):
    """Tells an interactive user, once, why the first call is slow."""

    shown = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("rocfront.")
        interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        if ours and interactive and not self.shown:
            self.shown = True
            print("rocfront: compiling for this machine (some seconds, once)", file=sys.stderr)

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())

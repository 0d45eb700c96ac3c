"""The decorator behind every numba kernel, and the place where numba caches their machine code.

numba freezes global values and callees into a function's machine code, but its cache checks only
the file that defines the function. So the cache's folder is named after the source of that module
and of all that it imports from the package. No path is part of the name, so copies of the package
share the folder, and the package itself may be read-only.
"""

import dis
import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
from numba import types
from numba.core import caching, codegen, compiler, event
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from rocfront.cache import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

COMPILING = "rocfront: compiling for this machine (some seconds, once)"

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# These settings of `numba.config` change the generated code, and numba's cache ignores them.
_CODEGEN_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")
_PACKAGE = Path(__file__).parent
_PACKAGE_IMPORT = re.compile(rb"^from rocfront([\w.]*) import (\([^)]*|.*)", re.MULTILINE)
# The functions and variables that a module of LLVM IR uses without defining them.
_EXTERNAL_SYMBOL = re.compile(r'^(?:declare [^@\n]*|(?=@\S+ = external ))@"?([\w.$]+)', re.M)


def kernel(function: F) -> F:
    """Compile `function` on its first call, and cache the machine code for later processes.

    The kernel releases the GIL and follows NumPy's rules for division by zero. It must not be a
    closure, and must get the package's constants and other kernels by ``from rocfront... import``
    at the top of its module.
    """
    return _cached(function, _OPTIONS)


def kernel_without_allocation(function: F) -> F:
    """Like `kernel`, if neither `function` nor its callees allocate or return an array.

    numba then counts no references to arrays. Where tuples of arrays pass through many calls, the
    counting takes much of the time, both to compile and to run. Nor does it look for array
    expressions to rewrite.
    """
    return _cached(function, _OPTIONS | {"_nrt": False, "no_rewrites": True})


def _cached(function: F, options: dict[str, Any]) -> F:
    dispatcher = numba.njit(**options)(function)
    if not cast(Any, numba.config).DISABLE_JIT:
        # This is what `cache=True` does, with a subclass of numba's cache. It needs source files.
        with suppress(OSError):
            dispatcher._cache = _KernelCache(function)  # noqa: SLF001
    return cast(F, dispatcher)


def inner_kernel(function: F) -> F:
    """Like `kernel`, for a function that only kernels call, and Python must not.

    It is optimised, turned into machine code and cached only as part of its callers.
    """
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(F, numba.njit(**options, pipeline_class=_InnerCompiler)(function))


class _UnoptimisedLibrary(codegen.JITCodeLibrary):
    """The LLVM IR of one function, as numba generated it."""

    def __init__(self, generator: Any, name: str, may_inline: bool) -> None:
        super().__init__(generator, name)
        self.callees: list[Any] = []
        self._may_inline = may_inline

    def add_ir_module(self, ir_module: Any) -> None:
        for function in ir_module.functions:
            is_exported = not function.is_declaration and not function.linkage
            if is_exported and not self._may_inline:
                function.attributes.add("noinline")
        super().add_ir_module(ir_module)

    def add_linking_library(self, library: Any) -> None:
        self.callees.append(library)

    def _optimize_functions(self, ll_module: Any) -> None:
        pass

    def finalize(self) -> None:
        self._finalized = True


class _InnerCompiler(compiler.Compiler):
    """numba's pipeline, up to the LLVM IR.

    numba would go on to link each function with all its callees, optimise them and generate their
    machine code. A function that is five calls deep would thus be compiled six times.
    """

    def compile_extra(self, func: Any) -> Any:
        context, flags = self.state.targetctx, self.state.flags
        # LLVM would vectorise each inlined copy of a loop. A call is cheap if it counts no
        # references.
        has_loop = any(step.opname == "FOR_ITER" for step in dis.get_instructions(func))
        may_inline = flags.nrt or not has_loop
        library = _UnoptimisedLibrary(context.codegen(), func.__qualname__, may_inline)
        self.state.library = library
        flags.no_compile = True
        flags.no_rewrites = not flags.nrt
        result = super().compile_extra(func)
        # Callers find a function by its entry point, which may be any distinct built-in function.
        entry_point = object().__dir__
        context.insert_user_function(entry_point, result.fndesc, [library, *library.callees])
        return result._replace(entry_point=entry_point)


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


@cache
def _folder_of_kernels(module: Path) -> Path:
    """Return the cache's folder for the kernels that the file `module` defines."""
    files = [module]
    for file in files:
        files += [imported for imported in _read_module(file)[1] if imported not in files]
    key = (
        [_read_module(file)[0] for file in files],
        [getattr(numba.config, name) for name in _CODEGEN_SETTINGS],
        np.__version__,
    )
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
    return cache_folder() / f"numba-{numba.__version__}" / f"{module.stem}-{digest}"


@cache
def _read_module(file: Path) -> tuple[str, list[Path]]:
    """Return the hash of a module's source, and the package's modules that it imports."""
    source = file.read_bytes()
    imported = set()
    for module, names in _PACKAGE_IMPORT.findall(source):
        path = _PACKAGE.joinpath(*module.decode().split("."))
        if path.is_dir():
            imported |= {path / f"{name}.py" for name in re.findall(r"\w+", names.decode())}
        else:
            imported.add(path.with_suffix(".py"))
    return hashlib.sha256(source).hexdigest(), sorted(filter(Path.is_file, imported))


class _KernelLocator(caching.UserProvidedCacheLocator):
    """Tells numba the folder of a kernel's cache, which need not be writable."""

    @classmethod
    def from_function(cls, py_func: Any, py_file: str) -> Any:
        return cls(py_func, py_file)

    def __init__(self, py_func: Any, py_file: str) -> None:
        super().__init__(py_func, py_file)
        self._cache_path = str(_folder_of_kernels(Path(py_file)))


class _KernelEntries(caching.CompileResultCacheImpl):
    """Stores with each kernel the external symbols that it needs.

    Before it loads a kernel, numba imports all its implementations and with them scipy.linalg,
    which takes longer than a short job. Most kernels need only the symbols of numba's runtime.
    """

    _locator_classes = [_KernelLocator]  # noqa: RUF012

    def reduce(self, cres: Any) -> Any:
        symbols = _EXTERNAL_SYMBOL.findall(cres.library.get_llvm_str())
        return [name for name in symbols if not name.startswith("llvm.")], super().reduce(cres)

    def rebuild(self, target_context: Any, payload: Any) -> Any:
        symbols, reduced = payload
        rtsys.initialize(target_context)
        if not all(map(llvmlite.binding.address_of_symbol, symbols)):
            target_context.refresh()
        return super().rebuild(target_context, reduced)


class _KernelCache(caching.FunctionCache):
    """numba's cache, in which an entry that cannot be read or written is only a miss."""

    _impl_class: Any = _KernelEntries

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return self._load_overload(sig, target_context)
        except Exception:
            # A damaged pickle can raise anything. An empty index lets the entry be written again.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        from filelock import FileLock

        # Two processes that add to the index at once could give two signatures the same file.
        with suppress(OSError), FileLock(Path(self.cache_path, "lock"), timeout=10):
            super().save_overload(sig, data)


def _tell_interactive_user() -> None:
    if "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()):
        print(COMPILING, file=sys.stderr)


class _FirstCompilation(event.Listener):
    """Calls `action` once, when numba starts to compile one of the package's kernels."""

    action: Callable[[], None] | None = staticmethod(_tell_interactive_user)

    def on_start(self, started: event.Event) -> None:
        is_ours = started.data["dispatcher"].py_func.__module__.startswith("rocfront.")
        if is_ours and self.action is not None:
            action, self.action = self.action, None
            action()

    def on_end(self, _: event.Event) -> None:
        pass


_FIRST_COMPILATION = _FirstCompilation()
event.register("numba:compile", _FIRST_COMPILATION)


@contextmanager
def on_first_compilation(action: Callable[[], None]) -> Iterator[None]:
    """Call `action` in place of the usual notice, if the block has to compile a kernel."""
    usual, _FIRST_COMPILATION.action = _FIRST_COMPILATION.action, action
    try:
        yield
    finally:
        _FIRST_COMPILATION.action = usual

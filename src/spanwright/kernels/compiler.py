"""Numba's compiler, set to make machine code only for the kernels that Python calls.

Left to itself, Numba optimises every kernel, wraps it for Python and makes its machine code, and then does
so again inside each caller, and each caller's caller. It also compiles a kernel anew for each constant that
is passed to it. Numba has no public switch for either, so pyproject.toml bounds its version.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba import types
from numba.core import codegen, compiler, sigutils, typing
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from spanwright.kernels.cache import CacheEntry


class Kernel(CPUDispatcher):
    """A function that is compiled for the types of its arguments. The ``options`` are those of ``njit``."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        shared = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": False}
        super().__init__(function, targetoptions=shared | options)
        self._callees: dict[tuple[Any, ...], Any] = {}

    def __reduce__(self) -> str:
        return str(self.py_func.__qualname__)  # Pickled by name, as a function is.

    def compile(self, signature: Any) -> Any:
        """Load the machine code for a call from Python, or make and save it."""
        arguments, _ = sigutils.normalize_signature(signature)
        with global_compiler_lock:
            if arguments not in self.overloads:
                entry = CacheEntry(self.py_func, arguments, self.targetctx)
                if not self._load(entry):
                    with entry.locked(), _collecting_seldom():
                        if not self._load(entry):  # Another process may have held the lock.
                            super().compile(arguments)
                            entry.save(self.overloads[arguments])
            return self.overloads[arguments].entry_point

    def _load(self, entry: CacheEntry) -> bool:
        if compiled := entry.load():
            self.add_overload(compiled)
        return compiled is not None

    def get_call_template(self, arguments: Any, keywords: dict[str, Any]) -> tuple[Any, ...]:
        """Tell Numba the type of a call from another kernel."""
        parameters, arguments = self._compiler.fold_argument_types(arguments, keywords)
        arguments = tuple(map(types.unliteral, arguments))
        if arguments not in self._callees:
            self._callees[arguments] = self._compile_callee(arguments)
        name, signature = self.py_func.__name__, self._callees[arguments].signature
        return typing.make_concrete_template(name, name, [signature]), parameters, arguments, {}

    def get_overload(self, arguments: Any) -> Any:
        """Tell Numba what to link into the kernel that makes such a call."""
        return self._callees[tuple(arguments)].fndesc

    def _compile_callee(self, arguments: tuple[Any, ...]) -> Any:
        flags = self.targetdescr.options.parse_as_flags(compiler.Flags(), self.targetoptions)
        flags.no_compile = flags.no_cpython_wrapper = True
        library = _CalleeLibrary(self.targetctx.codegen(), self.py_func.__qualname__)
        callee = compiler.compile_extra(
            self.typingctx, self.targetctx, self.py_func, arguments, None, flags, {}, library
        )
        self.targetctx.insert_user_function(callee.fndesc, callee.fndesc, [library])
        return callee


class _CalleeLibrary(codegen.JITCodeLibrary):
    """LLVM's code for a kernel that another calls. The outermost caller optimises and assembles it."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Slow the garbage collector down. It would take a sixth of the time, walking the same objects."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)

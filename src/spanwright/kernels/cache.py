"""Kernels' machine code on disk.

Numba's own cache does not read a folder that it cannot write to, as in most containers. It takes no lock,
and it runs stale code, which can crash, after a change to a kernel or a constant in another file.
"""

import hashlib
import logging
import pickle
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.compiler import CompileResult
from platformdirs import user_cache_path

_LOG = logging.getLogger(__name__)
_PACKAGE = __name__.partition(".")[0]
_HERE = Path(__file__).parent
_LONGEST_WAIT = 300  # Seconds. The process that holds a lock may be suspended.
_ONCE = "Compiling what this command needs. It takes up to a minute, and happens once."
_EVERY_TIME = "Compiling what this command needs. To keep it, set NUMBA_CACHE_DIR to a writable folder."


def folders() -> list[Path]:
    """The folders that are read. The first that can be written to takes what is compiled."""
    chosen = numba.config.CACHE_DIR
    first = Path(chosen, _PACKAGE) if chosen else _HERE / "__pycache__"
    return [first, user_cache_path(_PACKAGE, appauthor=False) / "kernels"]


def writable_folder() -> Path | None:
    """The folder that takes what is compiled, if there is one."""
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


class CacheEntry:
    """The machine code of one kernel, for one processor and one list of argument types."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...], context: Any) -> None:
        self._context = context
        variant = function.__module__, str(arguments), context.codegen().magic_tuple(), sys.version_info[:2]
        self._name = f"{function.__name__}-{_digest(variant)[:16]}.kernel"
        self._stamp = _digest((_compiler_stamp(), _stamp(function), _named_tuples(arguments))).encode()

    def load(self) -> Any:
        """Return the compiled kernel, or None if it is missing, stale or damaged."""
        for folder in folders():
            with suppress(OSError, zlib.error):
                stamp, _, packed = (folder / self._name).read_bytes().partition(b"\n")
                if stamp == self._stamp:
                    self._context.refresh()
                    return CompileResult._rebuild(self._context, *pickle.loads(zlib.decompress(packed)))
        return None

    def save(self, compiled: Any) -> None:
        """Write the kernel if there is room. Its checksum keeps a reader from taking half of it."""
        if (folder := writable_folder()) and not compiled.library.has_dynamic_globals:
            packed = zlib.compress(serialize.dumps(compiled._replace(type_annotation="")._reduce()), 1)
            with suppress(OSError):
                (folder / self._name).write_bytes(self._stamp + b"\n" + packed)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Log that this kernel is being compiled, and make other processes that need it wait."""
        from filelock import FileLock  # It loads asyncio, which reading does not need.

        with ExitStack() as held:
            if folder := writable_folder():
                _LOG.info(_ONCE)
                with suppress(OSError, NotImplementedError):  # Without the lock, work is only done twice.
                    held.enter_context(FileLock(folder / f"{self._name}.lock", _LONGEST_WAIT))
            else:
                _LOG.info(_EVERY_TIME)
            yield


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


@cache
def _compiler_stamp() -> str:
    """Hash what decides how any kernel is compiled."""
    settings = numba.config.OPT, numba.config.BOUNDSCHECK
    sources = [(_HERE / name).read_bytes() for name in ("__init__.py", "cache.py", "compiler.py")]
    return _digest((numba.__version__, llvmlite.__version__, np.__version__, settings, sources))


@cache
def _stamp(function: Any) -> str:
    """Hash a kernel's instructions, with the kernels and constants that they name."""
    bound = (*(function.__defaults__ or ()), *(cell.cell_contents for cell in function.__closure__ or ()))
    return _digest((_describe_code(function.__code__, function.__globals__), _describe(bound)))


def _describe_code(code: CodeType, namespace: dict[str, Any]) -> object:
    constants = [
        _describe_code(each, namespace) if isinstance(each, CodeType) else each for each in code.co_consts
    ]
    named = [_describe(namespace[name], code.co_names) for name in code.co_names if name in namespace]
    return code.co_code, code.co_names, code.co_varnames, constants, named


def _describe(value: Any, attributes: tuple[str, ...] = ()) -> object:
    """What a kernel takes from a global ``value``, of which it may use the ``attributes``."""
    if isinstance(value, numba.core.dispatcher.Dispatcher):
        return _stamp(value.py_func), sorted(value.targetoptions.items())
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_describe(each) for each in value]
    if isinstance(value, ModuleType):
        is_ours = value.__name__.startswith(_PACKAGE)
        return value.__name__, [_describe(getattr(value, name, None)) for name in attributes if is_ours]
    if callable(value):  # An intrinsic or a named tuple, for which its whole file stands.
        module = getattr(value, "__module__", None) or ""
        return getattr(value, "__name__", ""), module.startswith(_PACKAGE) and _file_stamp(module)
    return value if isinstance(value, int | float | str | bytes | np.generic) else None


@cache
def _file_stamp(module: str) -> str:
    return _digest(Path(sys.modules[module].__file__ or "").read_bytes())


def _named_tuples(arguments: Any) -> object:
    """The classes and fields of named tuples, which the name of a type leaves out."""
    tuples = [each for each in arguments if isinstance(each, numba.types.BaseTuple)]
    return [
        (getattr(each, "instance_class", None), getattr(each, "fields", ()), _named_tuples(each))
        for each in tuples
    ]

"""Errors that a user can act on. The command line prints them without a traceback."""

import warnings
from importlib.util import find_spec


class SpanwrightError(Exception):
    """Something the user can put right. The message gives the place, the cause and the fix."""


class UsageError(SpanwrightError):
    """Wrong arguments, project file or model folder. The command line exits with status 2."""


class InputError(SpanwrightError):
    """One file or record cannot be processed. The command line names it and exits with status 1."""


class SpanwrightWarning(UserWarning):
    """Something was adjusted so that work could go on. Given once, with a count."""


def warn(message: str) -> None:
    """Give a ``SpanwrightWarning``."""
    warnings.warn(message, SpanwrightWarning, stacklevel=3)


def require_extra(extra: str, needed_by: str, *modules: str, error: type[Exception] = UsageError) -> None:
    """Raise ``error``, with the command that installs the extra, unless all of ``modules`` are installed."""
    if missing := [module for module in modules if not find_spec(module)]:
        raise error(
            f"{needed_by}, which uses {', '.join(missing)}, needs the extra [{extra}]. "
            f'In a clone of Spanwright, run: pip install ".[{extra}]"'
        )

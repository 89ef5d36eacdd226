"""Labels as the option ``--label`` names them."""

from collections.abc import Iterable

from spanwright.errors import UsageError
from spanwright.settings import clean_label


def label_names(arguments: Iterable[str] | None) -> dict[str, str]:
    """Give each label that the arguments keep with the name that it is to have."""
    return dict(map(parse_label, arguments or ()))


def parse_label(argument: str) -> tuple[str, str]:
    """Split LABEL or OLD=NEW into the label's name and the name that it is to have."""
    old, equals, new = (clean_label(part) for part in argument.partition("="))
    if not old or (equals and not new):
        raise UsageError(f"--label takes LABEL or OLD=NEW, not {argument!r}.")
    return old, new or old

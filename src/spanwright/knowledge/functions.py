"""Labelling functions: Python code that labels raw text during training. A model never holds one."""

from collections.abc import Callable, Iterable
from typing import Any

from spanwright.errors import UsageError
from spanwright.knowledge.source import Declaration, Evidence, SavedSource
from spanwright.text.tokens import Tokens

Finder = Callable[[str], Iterable[tuple[Any, ...]] | None]


class LabellingFunction:
    """A user's function as a source of matches."""

    def __init__(self, function: Finder, labels: tuple[str, ...], repeat: bool) -> None:
        self.declaration = Declaration(
            getattr(function, "__name__", "function"), labels, use="training", repeat=repeat
        )
        self._function = function

    def __call__(self, text: str) -> Iterable[tuple[Any, ...]] | None:
        return self._function(text)

    def read(self, tokens: Tokens) -> Evidence:
        name, labels = self.declaration.name, self.declaration.labels
        matches = []
        for start, end, *rest in self._function(tokens.text) or ():
            label = rest[0] if rest else labels[0]
            if label not in labels or (not rest and len(labels) > 1):
                raise UsageError(
                    f"{name} must yield (start, end, label) with a label from {', '.join(labels)}"
                )
            if not 0 <= start < end <= len(tokens.text):
                raise UsageError(
                    f"{name} yielded {start} to {end} for a text of {len(tokens.text)} characters"
                )
            matches.append((start, end, labels.index(label)))
        return Evidence(matches)

    def save(self) -> SavedSource:
        raise TypeError("a labelling function serves only in training and cannot be saved")


def labelling_function(label: str, *more: str, repeat: bool = False) -> Callable[[Finder], LabellingFunction]:
    """Declare a function from a text to ``(start, end)`` or ``(start, end, label)`` tuples.

    Args:
        label: The label of what it finds.
        more: Any other labels that it gives.
        repeat: Whether what it finds is also labelled everywhere else in the same document.
    """
    return lambda function: LabellingFunction(function, (label, *more), repeat)

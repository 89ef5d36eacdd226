"""Write docs/api.md from the docstrings: python scripts/api_reference.py"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import spanwright
from spanwright.api.applications import Annotations
from spanwright.apps.redaction import Mask, Redaction, Redactor
from spanwright.evaluation.explanation import Explanation, SpanExplanation
from spanwright.evaluation.results import Evaluation, Mistake, Score

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
INTRODUCTION = """# API reference

[The Python guide](python.md) shows these at work. `python scripts/api_reference.py` makes this page from the
docstrings, so change those and not the page."""
# A name in a string is at the top of the package. The classes are what those return, or use.
SECTIONS: dict[str, list[Any]] = {
    "Documents": ["Document", "Span", "read_documents", "write_documents", "ReadOptions", "to_frame"],
    "Training": [
        "train",
        "Rule",
        "Gazetteer",
        "labelling_function",
        "annotate",
        Annotations,
        "distill",
        "cascade",
    ],
    "Tagging": ["load", "Model", "BatchTagger"],
    "Evaluating": ["evaluate", Evaluation, Score, Mistake, "explain", Explanation, SpanExplanation],
    "Applications": ["redact", Redaction, Mask, Redactor, "protect"],
    "Errors": ["SpanwrightError", "UsageError", "InputError", "SpanwrightWarning"],
}
_LIST = re.compile(r"(?m)^(Args|Attributes):\n((?:    .*\n?)+)")


def render() -> str:
    """Return the page."""
    blocks = [INTRODUCTION]
    for title, members in SECTIONS.items():
        blocks.append(f"## {title}")
        for each in members:
            thing = getattr(spanwright, each) if isinstance(each, str) else each
            blocks.append(f"### {thing.__name__}")
            blocks += _entry(f"spanwright.{each}" if isinstance(each, str) else thing.__name__, thing)
            for name, member in members_of(thing):
                blocks += [f"#### {thing.__name__}.{name}".replace("__", r"\_\_"), *_entry(name, member)]
    return "\n\n".join(blocks) + "\n"


def members_of(thing: Any) -> list[tuple[str, Any]]:
    """Return a class's public methods and properties that have a docstring."""
    return [
        (name, member)
        for name, member in (vars(thing).items() if inspect.isclass(thing) else ())
        if (inspect.isfunction(member) or isinstance(member, property | cached_property))
        and (name == "__call__" or not name.startswith("_"))
        and member.__doc__
    ]


def described(thing: Any) -> dict[str, str]:
    """Return what a docstring says of each parameter or attribute."""
    lists = "".join(body for _, body in _LIST.findall(inspect.getdoc(thing) or ""))
    return {
        name: " ".join(text.split()) for name, text in re.findall(r"(?m)^    (\w+): (.*(?:\n {8}.*)*)", lists)
    }


def _entry(name: str, thing: Any) -> Iterator[str]:
    if inspect.isfunction(thing):
        yield f"`{name}{_signature(thing)}`"
    docstring = (inspect.getdoc(thing) or "").replace("``", "`")
    yield _LIST.sub("", docstring).strip()
    if rows := described(thing):
        cells = (
            f"| `{key}` | {text.replace('``', '`').replace('|', '&#124;')} |" for key, text in rows.items()
        )
        yield "\n".join(
            [f"| {'parameter' if 'Args:' in docstring else 'attribute'} | meaning |", "|---|---|", *cells]
        )


def _signature(function: Any) -> str:
    """From the source, where defaults and the result's type read the same under every version of Python."""
    [node] = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(node, ast.FunctionDef)
    node.args.args = [each for each in node.args.args if each.arg != "self"]
    for each in ast.walk(node.args):
        if isinstance(each, ast.arg):
            each.annotation = None
    return f"({ast.unparse(node.args)})" + (f" -> {ast.unparse(node.returns)}" if node.returns else "")


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")

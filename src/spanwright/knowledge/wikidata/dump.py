"""Names from Wikidata: what is wanted of it, and reading that from a JSON dump."""

import bz2
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spanwright.errors import InputError, UsageError, warn
from spanwright.io.atomic import atomic_write, compressed
from spanwright.io.files import InputFile
from spanwright.io.progress import Listener
from spanwright.settings import suggest

INSTANCE_OF, SUBCLASS_OF, TITLE = "P31", "P279", "P1476"
WIKINEWS_ARTICLE = "Q17633526"
# A label or alias in this "language" holds for every language that has no label of its own.
ANY_LANGUAGE = "mul"
FIELDS = ("title", "label", "alias")
CLASSES = {
    "album": "Q482994",
    "book": "Q571",
    "creative-work": "Q17537576",
    "film": "Q11424",
    "literary-work": "Q7725634",
    "painting": "Q3305213",
    "periodical": "Q1002697",
    "play": "Q25379",
    "song": "Q7366",
    "television-series": "Q5398426",
    "video-game": "Q7889",
    "written-work": "Q47461344",
}
ITEM = re.compile(r"Q[1-9][0-9]*")
_REPORT_EVERY = 100_000

Name = tuple[str, str, str]  # field, language, text


@dataclass(frozen=True)
class Wanted:
    """Which names to fetch. The values are checked, so that they can stand in a query as they are."""

    classes: tuple[str, ...]
    language: str
    fields: tuple[str, ...] = FIELDS
    subclasses: bool = True

    @classmethod
    def parse(
        cls, classes: Iterable[str], language: str, fields: Iterable[str], subclasses: bool
    ) -> "Wanted":
        items = []
        for given in classes:
            name = given.strip().rpartition("/")[2].removeprefix("wd:")
            item = CLASSES.get(name.lower().replace(" ", "-"), name.upper())
            if not ITEM.fullmatch(item):
                raise UsageError(
                    f"{given!r} is no class. Give an id such as Q11424, or {suggest(name, list(CLASSES))}"
                )
            items.append(item)
        language = language.strip().lower()
        if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{1,8})*", language):
            raise UsageError(f"{language!r} is no language code. Write it as Wikidata does: pl, en, zh-hans.")
        chosen = tuple(dict.fromkeys(fields)) or FIELDS
        for field in chosen:
            if field not in FIELDS:
                raise UsageError(f"There is no field {field!r}; {suggest(field, list(FIELDS))}")
        return cls(tuple(dict.fromkeys(items)), language, chosen, subclasses)

    def choose(self, names: Iterable[Name]) -> list[str]:
        """Of one item's names, those for the list."""
        names = list(names)
        has_label = any((field, language) == ("label", self.language) for field, language, _ in names)
        return [
            text
            for field, language, text in names
            if field in self.fields
            and (
                language == self.language
                or (language == ANY_LANGUAGE and not (field == "label" and has_label))
            )
        ]


def read_dump(path: Path, wanted: Wanted, tell: Listener) -> set[str]:
    """Collect the wanted names from a JSON dump.

    One pass, so that it can come from a pipe. Which classes count is known only at its end.
    """
    children = defaultdict(list)
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for where, entity in _entities(path, wanted, tell):
            try:
                for parent in _values(entity, SUBCLASS_OF):
                    children[_item(parent)].append(_item(entity))
                classes = [_item(value) for value in _values(entity, INSTANCE_OF)]
                if classes and WIKINEWS_ARTICLE not in classes and (names := wanted.choose(_names(entity))):
                    waiting.write(json.dumps([classes, [name.strip() for name in names]]) + "\n")
            except (KeyError, TypeError, AttributeError):
                raise InputError(f"{where}: not a Wikidata entity. Give a JSON dump.") from None
        accepted, pending = set(wanted.classes), list(wanted.classes) if wanted.subclasses else []
        while pending:
            new = set(children[pending.pop()]) - accepted
            accepted |= new
            pending += new
        waiting.seek(0)
        return {
            name
            for classes, names in map(json.loads, waiting)
            if accepted.intersection(classes)
            for name in names
        }


def write_list(names: Iterable[str], path: Path, label: str | None) -> int:
    """Write one name a line, sorted, and return how many."""
    entries = sorted({" ".join(name.split()) for name in names} - {""})
    if not entries:
        raise InputError("No names were found, so nothing is written. Check the class and the language.")
    with atomic_write(path) as file, compressed(file, path.name) as stream:
        for entry in entries:
            stream.write((f"{label}\t{entry}\n" if label else f"{entry}\n").encode("utf-8", "replace"))
    return len(entries)


def _entities(path: Path, wanted: Wanted, tell: Listener) -> Iterator[tuple[str, Any]]:
    """Parse the lines of a dump that can matter. It is a JSON array with one entity on each line."""
    source = InputFile.of_file(path)
    signs = [f'"{word}"'.encode() for word in (SUBCLASS_OF, wanted.language, ANY_LANGUAGE)]
    is_packed, is_open = source.head.startswith(b"BZh"), False
    with source.open() as stream:
        for number, raw in enumerate(bz2.open(stream) if is_packed else stream, 1):  # noqa: SIM115
            line, where = (
                raw.strip().removeprefix(b"\xef\xbb\xbf").rstrip(b","),
                f"{source.name}, line {number}",
            )
            if number % _REPORT_EVERY == 1:
                tell("Reading the dump", number, 0)
            if line in (b"[", b"]", b""):
                is_open = line == b"[" or (is_open and not line)
            elif not (line.startswith(b"{") and line.endswith(b"}")) or any(sign in line for sign in signs):
                try:
                    yield where, json.loads(line)
                except (ValueError, RecursionError):
                    raise InputError(
                        f"{where}: not a whole entity. The dump is cut short, or is not Wikidata's JSON."
                    ) from None
    if is_open:
        warn(f'{source.name} ends without its "]", so it is only a part of a dump.')


def _values(entity: Any, property: str) -> list[Any]:
    """Those of the best rank, as the query service's wdt: gives them. An empty object is written as []."""
    claims = (entity.get("claims") or {}).get(property, ())
    rank = "preferred" if any(claim.get("rank") == "preferred" for claim in claims) else "normal"
    snaks = (claim["mainsnak"] for claim in claims if claim.get("rank", "normal") == rank)
    return [snak["datavalue"]["value"] for snak in snaks if "datavalue" in snak]


def _item(value: Any) -> str:
    return str(value.get("id") or f"Q{value['numeric-id']}")


def _names(entity: Any) -> Iterator[Name]:
    for value in _values(entity, TITLE):
        yield "title", value["language"], value["text"]
    for language, label in (entity.get("labels") or {}).items():
        yield "label", language, label["value"]
    for language, aliases in (entity.get("aliases") or {}).items():
        yield from (("alias", language, alias["value"]) for alias in aliases)

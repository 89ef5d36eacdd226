"""Names from Wikidata's SPARQL service, within its rules.

One query runs at a time. One that outlasts the service's 60 seconds is split in two. Each answer goes into
a journal, so a run that was stopped asks only for what it lacks.
"""

import gzip
import hashlib
import json
import re
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException, IncompleteRead
from importlib.metadata import version
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, urlopen

from spanwright.errors import InputError, UsageError
from spanwright.io.progress import Listener
from spanwright.knowledge.wikidata import dump
from spanwright.knowledge.wikidata.dump import ANY_LANGUAGE, ITEM, Name, Wanted

ENDPOINT = "https://query.wikidata.org/sparql"
_PREFIXES = """PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
"""
_CLASSES_PER_QUERY, _ITEMS_PER_QUERY = 200, 2000
_PAGE, _SMALLEST_PAGE = 200_000, 1000
_PATIENCE = 90  # seconds; the service itself gives up after 60
_ATTEMPTS, _REFUSALS = 3, 10
_DEFAULT_WAIT, _LONGEST_WAIT = 60, 3600

Rows = list[dict[str, list[str]]]  # per variable: its value and its language


class _QueryTimeout(Exception):
    """The service ran out of time. It says so with an error, or by breaking off in mid-answer."""


class Service:
    """A client of one endpoint, which keeps its answers in ``journal``."""

    def __init__(self, endpoint: str, contact: str | None, journal: Path, tell: Listener) -> None:
        if not endpoint.startswith(("http://", "https://")):
            raise UsageError(f"The endpoint {endpoint!r} must start with https:// or http://.")
        if not contact and "wikidata.org" in urlsplit(endpoint).netloc:
            raise UsageError("Wikidata asks each client for a way to reach its user. Add --contact EMAIL.")
        if contact and not (contact.isascii() and contact.isprintable()):
            raise UsageError("--contact takes an e-mail address or a URL, in ASCII.")
        self._endpoint, self._journal, self._tell = endpoint, journal, tell
        self._agent = f"Spanwright-bot/{version('spanwright')}" + (f" ({contact})" if contact else "")
        self._answers: dict[str, Rows | None] = {}
        if journal.is_file():
            for line in journal.read_bytes().splitlines():
                if line.endswith(b"\t."):  # else the run was stopped while it wrote this line
                    key, answer, _ = line.split(b"\t")
                    self._answers[key.decode()] = json.loads(answer)

    def names(self, wanted: Wanted) -> set[str]:
        """Fetch the wanted names: first the subclasses, then their items, then the items' names."""
        classes, frontier = set(wanted.classes), sorted(wanted.classes) if wanted.subclasses else []
        while frontier:
            frontier = sorted(set(self._linked_to(frontier, dump.SUBCLASS_OF, "subclasses")) - classes)
            classes.update(frontier)
        classes.discard(dump.WIKINEWS_ARTICLE)
        items = sorted(set(self._linked_to(sorted(classes), dump.INSTANCE_OF, "items")))
        names: dict[str, list[Name]] = defaultdict(list)
        for batch in self._batches(items, _ITEMS_PER_QUERY, "Fetching names"):
            for row in self._in_halves(batch, lambda part: _names_query(part, wanted), self._give_up):
                names[row["item"][0]].append((row["field"][0], row["name"][1].lower(), row["name"][0]))
        return {name for of_item in names.values() for name in wanted.choose(of_item)}

    def _linked_to(self, classes: list[str], property: str, what: str) -> Iterator[str]:
        def query(part: Sequence[str]) -> str:
            return f"SELECT ?item WHERE {{ VALUES ?class {{ {_ids(part)} }} ?item wdt:{property} ?class }}"

        for batch in self._batches(classes, _CLASSES_PER_QUERY, f"Listing {what}"):
            for row in self._in_halves(batch, query, self._in_pages):
                if ITEM.fullmatch(item := row["item"][0].rpartition("/")[2]):
                    yield item

    def _batches(self, items: list[str], size: int, step: str) -> Iterator[list[str]]:
        for first in range(0, len(items), size):
            self._tell(step, first, len(items))
            yield items[first : first + size]

    def _in_halves(
        self, items: Sequence[str], query: Callable[[Sequence[str]], str], last_resort: Callable[[str], Rows]
    ) -> Rows:
        rows = self._ask(query(items))
        if rows is not None:
            return rows
        if len(items) == 1:
            return last_resort(query(items))
        halves = items[: len(items) // 2], items[len(items) // 2 :]
        return [row for half in halves for row in self._in_halves(half, query, last_resort)]

    def _in_pages(self, query: str) -> Rows:
        """Fetch a class that is too large page by page, in order, so that pages leave no gaps."""
        rows: Rows = []
        size = _PAGE
        while size >= _SMALLEST_PAGE:
            page = self._ask(f"{query} ORDER BY ?item LIMIT {size} OFFSET {len(rows)}")
            if page is None:
                size //= 4
                continue
            rows += page
            if len(page) < size:
                return rows
        return self._give_up(query)

    def _give_up(self, query: str) -> Rows:
        """Ask once more, whatever the journal says, since the service may only have been busy."""
        try:
            return self._request(query)
        except _QueryTimeout:
            raise self._failed("it runs out of time even on the smallest query. Try --dump") from None

    def _ask(self, query: str) -> Rows | None:
        """Run a query, or give None if it is too much for the service."""
        key = hashlib.sha256(f"{self._endpoint} {query}".encode()).hexdigest()
        if key in self._answers and _fits_query(query, self._answers[key] or []):
            return self._answers[key]
        try:
            answer = self._request(query)
        except _QueryTimeout:
            answer = None
        try:
            self._journal.parent.mkdir(parents=True, exist_ok=True)
            with self._journal.open("a", encoding="ascii") as journal:
                journal.write(f"\n{key}\t{json.dumps(answer)}\t.")
        except OSError as error:
            raise UsageError(f"{self._journal} cannot be written: {error.strerror}.") from None
        return answer

    def _request(self, query: str) -> Rows:
        headers = {"User-Agent": self._agent, "Accept": "application/sparql-results+json"}
        body = urlencode({"query": _PREFIXES + query}).encode()
        request = Request(self._endpoint, body, headers | {"Accept-Encoding": "gzip"})
        failures = refusals = 0
        while True:
            try:
                with urlopen(request, timeout=_PATIENCE) as response:
                    rows = self._rows(_unpacked(response.read(), response.headers["Content-Encoding"]))
                if not _fits_query(query, rows):
                    raise self._failed("its answer lacks what the query selects. Check --endpoint")
                return rows
            except HTTPError as error:
                said = b""
                with error, suppress(OSError, HTTPException):  # the status says enough
                    said = _unpacked(error.read(), error.headers["Content-Encoding"])
                if error.code == 504 or b"TimeoutException" in said:
                    raise _QueryTimeout from None
                cause = f"it answers {error.code} {error.reason}"
                if error.code == 429 or error.headers["Retry-After"]:
                    refusals += 1
                    self._wait_as_told(error.headers["Retry-After"], refusals, cause)
                    continue
                if error.code < 500:
                    raise self._failed(cause) from None
            except (IncompleteRead, TimeoutError):
                raise _QueryTimeout from None
            except (OSError, HTTPException, ValueError) as error:
                cause = f"it cannot be reached ({getattr(error, 'reason', error)})"
            failures += 1
            if failures == _ATTEMPTS:
                raise self._failed(cause)
            time.sleep(failures**2)

    def _wait_as_told(self, retry_after: str | None, refusals: int, cause: str) -> None:
        """Wait for Retry-After, which holds seconds or a date. A client that goes on asking is banned."""
        told = (retry_after or "").strip()
        try:
            seconds = int(told) if told.isdigit() else parsedate_to_datetime(told).timestamp() - time.time()
        except ValueError:
            seconds = _DEFAULT_WAIT
        if seconds > _LONGEST_WAIT or refusals > _REFUSALS:
            raise self._failed(f"{cause}, and asks for a pause of {seconds:.0f} s")
        self._tell(f"Waiting {max(seconds, 0):.0f} s, as the service asks", 0, 0)
        time.sleep(max(seconds, 0))

    def _rows(self, body: bytes) -> Rows:
        try:
            return [
                {name: [term["value"], term.get("xml:lang", "")] for name, term in binding.items()}
                for binding in json.loads(body)["results"]["bindings"]
            ]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            if isinstance(error, ValueError) and body.lstrip()[:1] in (b"{", b""):
                raise _QueryTimeout from None
            raise self._failed("its answer is not SPARQL results in JSON. Check --endpoint") from None

    def _failed(self, cause: str) -> InputError:
        kept = " What was fetched is kept: the same command goes on from there." * self._journal.exists()
        return InputError(f"{self._endpoint}: {cause}.{kept}")


def _unpacked(body: bytes, encoding: str | None) -> bytes:
    try:
        return gzip.decompress(body) if encoding == "gzip" else body
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise _QueryTimeout from None


def _fits_query(query: str, rows: Rows) -> bool:
    """Whether each row has text for each selected variable. These queries leave none unbound."""
    variables = re.findall(r"\?(\w+)", query.partition("WHERE")[0])
    return all(isinstance(part, str) for row in rows for name in variables for part in row.get(name, [None]))


def _ids(items: Sequence[str]) -> str:
    return " ".join(f"wd:{item}" for item in items)


def _names_query(items: Sequence[str], wanted: Wanted) -> str:
    properties = {"title": f"wdt:{dump.TITLE}", "label": "rdfs:label", "alias": "skos:altLabel"}
    fields = " UNION ".join(
        f'{{ ?item {properties[field]} ?name BIND("{field}" AS ?field) }}' for field in wanted.fields
    )
    return (
        f"SELECT ?item ?field ?name WHERE {{ VALUES ?item {{ {_ids(items)} }} {fields} "
        f'FILTER(LCASE(LANG(?name)) IN ("{wanted.language}", "{ANY_LANGUAGE}")) '
        f"FILTER NOT EXISTS {{ ?item wdt:{dump.INSTANCE_OF} wd:{dump.WIKINEWS_ARTICLE} }} }}"
    )

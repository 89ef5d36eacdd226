"""What redaction leaves and damages in English texts, beside Presidio, and how fast each is.

    python benchmarks/english.py --presidio en_core_web_lg     # the test files; a name or a folder
    python benchmarks/english.py --split dev --errors --model MODEL

Presidio runs with its default recognisers. Its dates, organisations, nationalities and places are not masked,
as ours are not, but for addresses all that it finds counts.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import regex
from tasks import DATA, print_table

import spanwright
from spanwright import Document, Span
from spanwright.apps.redaction import Redactor

System = Callable[[str], list[tuple[int, int, str]]]  # Each mask's start, end and kind.

PEOPLE, ADDRESSES = {"PERSON", "PER"}, {"STREET_ADDRESS", "ZIP_CODE"}
NUMBERS = {
    "CREDIT_CARD",
    "PHONE_NUMBER",
    "EMAIL_ADDRESS",
    "IBAN_CODE",
    "US_SSN",
    "IP_ADDRESS",
    "US_DRIVER_LICENSE",
}
NOT_MASKED = {"DATE_TIME", "ORGANIZATION", "NRP", "LOCATION"}
# Kept apart from the product's own patterns, so that a fault there shows here.
TITLE = regex.compile(r"(?i)Mrs?|Ms|Miss|Dr|Prof|Professor|Sir|Dame|Lord|Lady|Judge|Justice|and")
WORD = regex.compile(r"(?:\p{Lu}\. ?)+\p{Lu}\b|[\p{L}\d]{2,}|\d")  # One letter alone names nobody.
EVERYONE = """extends = 'en-strict'
untouched = '{{month_in_a_date}} | {{verb_like_a_name}}'
labels.PERSON.threshold = %s
"""


def ours(redactor: Redactor) -> System:
    def run(text: str) -> list[tuple[int, int, str]]:
        try:
            return [(mask.start, mask.end, mask.kind) for mask in redactor.redact(text).masks]
        except spanwright.InputError:
            return []  # A refused text counts as one in which nothing was found.

    return run


def presidio(pipeline: str) -> System:
    import spacy
    import tldextract
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import NerModelConfiguration, SpacyNlpEngine

    # Neither a model nor the list of domains is downloaded.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    engine = SpacyNlpEngine(ner_model_configuration=NerModelConfiguration())
    engine.nlp = {"en": spacy.load(pipeline)}
    analyzer = AnalyzerEngine(nlp_engine=engine)
    return lambda text: [(each.start, each.end, each.entity_type) for each in analyzer.analyze(text, "en")]


def score(system: System, documents: list[Document], show_errors: bool) -> Counter[str]:
    counts = Counter[str]()

    def count(kind: str, text: str, start: int, end: int, is_right: bool) -> None:
        counts[kind] += 1
        counts[f"{kind} right"] += is_right
        if show_errors and not is_right:
            print(kind, repr(f"{text[max(start - 30, 0) : start]}[{text[start:end]}]{text[end : end + 30]}"))

    for document in documents:
        text, began = document.text, time.process_time()
        masks = system(text)
        counts["microseconds"] += round(1e6 * (time.process_time() - began))
        counts["characters"] += len(text)
        found = {place for start, end, _ in masks for place in range(start, end)}
        masked = {
            place for start, end, kind in masks if kind not in NOT_MASKED for place in range(start, end)
        }
        for span in document.spans:
            kind = "people" if span.label in PEOPLE else "numbers" if span.label in NUMBERS else "addresses"
            if span.label in PEOPLE | NUMBERS | ADDRESSES and (words := words_of(text, span)):
                gone = found if kind == "addresses" else masked
                count(kind, text, span.start, span.end, words <= gone)
            elif span.label in ("ORG", "LOC") and (words := words_of(text, span)):
                count("organisations and places", text, span.start, span.end, masked.isdisjoint(words))
        labelled = {place for span in document.spans for place in range(span.start, span.end)}
        for word in WORD.finditer(text):
            if labelled.isdisjoint(range(*word.span())):
                count("other words", text, *word.span(), masked.isdisjoint(range(*word.span())))
    return counts


def words_of(text: str, span: Span) -> set[int]:
    """Give the places of a span's words, without its titles."""
    words = WORD.finditer(text, span.start, span.end)
    return {place for word in words if not TITLE.fullmatch(word[0]) for place in range(*word.span())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="en-judgments")
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument(
        "--presidio", metavar="PIPELINE", help="also measure Presidio with this spaCy pipeline"
    )
    parser.add_argument("--errors", action="store_true", help="list en-strict's errors, on dev only")
    arguments = parser.parse_args()
    if arguments.errors and arguments.split == "test":
        parser.error("the test files are only scored")

    model = spanwright.load(arguments.model)
    strict = Redactor(model, "en-strict")
    with tempfile.TemporaryDirectory() as folder:
        (policy := Path(folder) / "everyone.toml").write_text(
            EVERYONE % next(iter(strict.policy.labels.values())).threshold
        )
        systems = {"en-strict": ours(strict), "keeping nobody": ours(Redactor(model, policy))}
    systems["the model alone"] = lambda text: [span[:3] for span in model(text).spans if span.label in PEOPLE]
    if arguments.presidio:
        systems["Presidio"] = presidio(arguments.presidio)
    for system in systems.values():
        system("Ms Ann Reed, born 4 March 1985, wrote from ann@example.com.")

    rows = []
    for name, kinds in {
        "en-echr/": ["people", "other words", "organisations and places"],
        "en-wikigold/": ["people", "other words", "organisations and places"],
        "en-general/pii-synthetic-": ["people", "addresses", "numbers", "other words"],
    }.items():
        documents = list(spanwright.read_documents(DATA / f"{name}{arguments.split}.jsonl"))
        results = [
            score(system, documents, arguments.errors and key == "en-strict")
            for key, system in systems.items()
        ]
        for kind in kinds:
            shares = [f"{each[f'{kind} right'] / each[kind]:.2%}" for each in results]
            rows.append([f"{name}{arguments.split}: {kind}", results[0][kind], *shares])
        if name == "en-echr/":
            speeds = [f"{1e6 * each['characters'] / each['microseconds']:,.0f}" for each in results]
            rows.append(["characters a second of processor time", "", *speeds])
    print_table(["", "count", *systems], rows)


if __name__ == "__main__":
    main()

"""WordNets: WN-LMF files, Open Multilingual Wordnet tab files, and the lexicons that `wn` has installed."""

import lzma
import re
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from xml.parsers.expat import ExpatError

from spanwright.errors import InputError, UsageError, require_extra
from spanwright.formats.options import excerpt
from spanwright.io.files import InputFile, numbered_lines
from spanwright.io.paths import walk
from spanwright.text.normalization import plain_text

_HYPERNYMS = ("hypernym", "instance_hypernym")
_LMF_SUFFIXES = (".xml", ".xz", ".tar", ".tgz")
_SYNSET = re.compile(r"\w[\w.-]*-[nvarsx]")


class Net(NamedTuple):
    senses: dict[str, str]  # a lemma in lower case, and its first synset
    parents: dict[str, str]  # a synset, and its first hypernym


def read_wordnet(paths: Sequence[Path], language: str = "") -> Net:
    """Join files and folders. One language may bring the words, and another the hypernyms."""
    senses: dict[str, dict[str, str]] = defaultdict(dict)
    parents: dict[str, str] = {}
    for file in _files(paths):
        source = InputFile.of_file(file)
        if source.suffix in _LMF_SUFFIXES or source.head.lstrip().startswith(b"<"):
            for lexicon in _lexicons(file):
                _add_lexicon(lexicon, senses[lexicon["language"]], parents)
        else:
            _add_tab_file(source, senses, parents)
    where = ", ".join(map(str, paths))
    languages = sorted(name for name, lemmas in senses.items() if lemmas)
    if not languages:
        raise InputError(f"{where}: no words found. Give a WN-LMF file, or a tab file with lemma lines.")
    if language not in languages and (language or len(languages) > 1):
        raise UsageError(f"{where}: set wordnet.language to one of {', '.join(languages)}.")
    return Net(senses[language or languages[0]], parents)


def read_installed(lexicon: str) -> Net:
    """Read a lexicon such as omw-pl:1.4, with the hypernyms of the one it extends, if that is installed."""
    wn = _library()
    senses: dict[str, str] = {}
    parents: dict[str, str] = {}
    try:
        words = sorted(wn.Wordnet(lexicon).words(), key=lambda word: word.pos != "n")
    except wn.Error as error:
        raise UsageError(
            f"The WordNet {lexicon} cannot be opened ({error}). Install it: python -m wn download {lexicon}"
        ) from None
    for word in words:
        for synset in word.synsets()[:1]:
            senses.setdefault(_lemma(word.lemma()), _name(synset))
            while _name(synset) not in parents and (above := synset.hypernyms()):
                parents[_name(synset)], synset = _name(above[0]), above[0]
    if not senses:
        raise UsageError(f"The WordNet {lexicon} has no words. Name another lexicon.")
    return Net(senses, parents)


def _name(synset: Any) -> str:
    """Name a synset.

    The interlingual index comes first, because synsets borrowed from another lexicon all share one id.
    """
    return str(synset.ili or synset.id)


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for file in walk(path):
            if InputFile.of_file(file).suffix in (*_LMF_SUFFIXES, ".tab", ".tsv"):
                yield file


def _library() -> ModuleType:
    require_extra("polish", "This WordNet", "wn")
    import wn

    return wn


def _lexicons(file: Path) -> list[Any]:
    wn = _library()
    damage = (OSError, EOFError, ExpatError, lzma.LZMAError, tarfile.TarError, zlib.error)
    try:
        return [
            lexicon
            for package in wn.project.iterpackages(file)
            for lexicon in wn.lmf.load(package.resource_file(), progress_handler=None)["lexicons"]
        ]
    except (wn.Error, AssertionError, KeyError, *damage) as error:  # wn checks a file with assertions.
        raise InputError(f"{file}: not a readable WN-LMF file ({error}). Get a fresh copy of it.") from None


def _add_lexicon(lexicon: Any, senses: dict[str, str], parents: dict[str, str]) -> None:
    synsets = lexicon.get("synsets", ())
    # "in" marks a concept that is only proposed for the interlingual index.
    names = {each["id"]: each["ili"] for each in synsets if each.get("ili", "") not in ("", "in")}
    entries = [entry for entry in lexicon.get("entries", ()) if entry.get("lemma") and entry.get("senses")]
    for entry in sorted(entries, key=lambda entry: entry["lemma"].get("partOfSpeech") != "n"):
        if (synset := entry["senses"][0].get("synset")) and "writtenForm" in entry["lemma"]:
            senses.setdefault(_lemma(entry["lemma"]["writtenForm"]), names.get(synset, synset))
    for each in synsets:
        for relation in each.get("relations", ()):
            if relation["relType"] in _HYPERNYMS:
                target = relation["target"]
                parents.setdefault(names.get(each["id"], each["id"]), names.get(target, target))


def _add_tab_file(source: InputFile, senses: dict[str, dict[str, str]], parents: dict[str, str]) -> None:
    """Lines of "synset, pol:lemma, word", or of "synset, its hypernym"."""
    lemmas = []
    with source.open_text() as stream:
        for number, line in numbered_lines(stream, source.name):
            cells = [cell.strip() for cell in line.strip().split("\t")]
            if not cells[0] or cells[0].startswith("#"):
                continue
            if len(cells) < 2 or not all(map(_SYNSET.fullmatch, cells[: 2 if len(cells) == 2 else 1])):
                raise InputError(
                    f"{source.name}, line {number}: {excerpt(line.strip())} is not a WordNet line. Expected, "
                    "with tabs between them: 00001740-n, pol:lemma and a word; or a synset and its hypernym."
                )
            language, _, kind = cells[1].rpartition(":")
            if len(cells) == 2:
                parents.setdefault(cells[0], cells[1])
            elif kind == "lemma":
                lemmas.append((language, _lemma(cells[2]), cells[0]))
    for language, lemma, synset in sorted(lemmas, key=lambda row: not row[2].endswith("-n")):
        senses[language].setdefault(lemma, synset)


def _lemma(written: str) -> str:
    return plain_text(written).text.lower()

"""The taggers that speed.py compares. Each imports its library itself, so that none pays for another's.

Run as a script, it loads one tagger and tags the texts in a JSON file, for start-up time and peak memory.
"""

import json
import random
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

RUNS = Path(__file__).parent / ".runs"
Spans = list[tuple[int, int, str]]
# From a list of texts, the spans of each.
Tagger = Callable[[list[str]], Iterable[Any]]

_SENTENCE = re.compile(r"[^。；\n]+[。；\n]*")
_SPACY_LABELS = {"PERSON": "PERSON", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}
_JIEBA_LABELS = {"nr": "PERSON", "nrfg": "PERSON", "nrt": "PERSON", "nt": "ORG", "ns": "LOC"}


class Peer(NamedTuple):
    trained_on: str
    needs: str  # a module
    load: Callable[[Any], Tagger]
    model: Path | str | None
    sample: int  # how many judgments it tags in a turn, which makes a turn last a few seconds
    # Writes the model, from the gold and a function that gives a tagger's F1 on dev.
    train: Callable[[list[Any], Callable[[Tagger], float], Path], None] | None = None


def sentences(text: str) -> list[tuple[int, str]]:
    return [(match.start(), match[0]) for match in _SENTENCE.finditer(text)]


def labelled_sentences(gold: list[Any]) -> Iterator[tuple[str, Spans]]:
    for document in gold:
        for start, text in sentences(document.text):
            inside = [each for each in document.spans if start <= each.start < each.end <= start + len(text)]
            yield text, [(each.start - start, each.end - start, each.label) for each in inside]


def with_whole_addresses(spans: Spans) -> Spans:
    """The gold has an address as one span, where a general model marks each of its places."""
    joined: Spans = []
    for start, end, label in spans:
        if joined and label == "LOC" and joined[-1][1:] == (start, "LOC"):
            start = joined.pop()[0]
        joined.append((start, end, label))
    return joined


def load_spanwright(
    model: Path | str, feed: Callable[[list[str]], Iterable[str]] = list, **options: Any
) -> Tagger:
    import spanwright

    pipe = spanwright.load(model).pipe
    return lambda texts: (document.spans for document in pipe(feed(texts), **options))


def generated(texts: list[str]) -> Iterator[str]:
    yield from texts


def train_spanwright(gold: list[Any], _: Any, model: Path) -> None:
    import spanwright

    spanwright.train(gold=gold, set={"training.report": False}, output=model)


def load_aho_corasick(model: Path) -> Tagger:
    from ahocorasick_rs import AhoCorasick, MatchKind

    names, labels = zip(*json.loads(model.read_bytes()).items(), strict=True)
    find = AhoCorasick(names, matchkind=MatchKind.LeftmostLongest).find_matches_as_indexes
    return lambda texts: ([(start, end, labels[name]) for name, start, end in find(text)] for text in texts)


def list_mentions(gold: list[Any], _: Any, model: Path) -> None:
    mentions = {span.text: span.label for each in gold for span in each.spans if len(span.text) > 1}
    model.write_text(json.dumps(mentions))


def nine_templates(text: str) -> list[list[str]]:
    """The Aux-LSTM paper's window: five characters and four bigrams."""
    padded = f"^^{text}$$"
    return [
        [f"a{a}", f"b{b}", f"c{c}", f"d{d}", f"e{e}", f"f{a}{b}", f"g{b}{c}", f"h{c}{d}", f"i{d}{e}"]
        for a, b, c, d, e in zip(padded, padded[1:], padded[2:], padded[3:], padded[4:], strict=False)
    ]


def load_crfsuite(model: Path, split: Callable[[str], list[tuple[int, str]]] = sentences) -> Tagger:
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(str(model))

    def tag(text: str) -> Spans:
        spans = []
        for offset, piece in split(text):
            start = offset
            for place, name in enumerate(tagger.tag(nine_templates(piece)), offset):
                if name != "O":
                    start = place if name[0] in "BS" else start
                    if name[0] in "ES":
                        spans.append((start, place + 1, name[2:]))
        return spans

    return partial(map, tag)


def load_plain_crfsuite(model: Path) -> Tagger:
    return load_crfsuite(model, lambda text: [(0, text)])


def crfsuite_trainer(examples: Iterable[tuple[str, Spans]]) -> Any:
    import pycrfsuite

    trainer = pycrfsuite.Trainer(params={"max_iterations": 80}, verbose=False)
    for text, spans in examples:
        tags = ["O"] * len(text)
        for start, end, label in spans:
            places = "S" if end - start == 1 else f"B{'I' * (end - start - 2)}E"
            tags[start:end] = [f"{place}-{label}" for place in places]
        trainer.append(nine_templates(text), tags)
    return trainer


def train_plain_crfsuite(gold: list[Any], _: Any, model: Path) -> None:
    crfsuite_trainer((each.text, [span[:3] for span in each.spans]) for each in gold).train(str(model))


def train_crfsuite(gold: list[Any], score: Callable[[Tagger], float], model: Path) -> None:
    """On sentences, with the penalties that do best on dev."""
    trainer = crfsuite_trainer(labelled_sentences(gold))

    def train(penalties: tuple[float, float]) -> float:
        trainer.set_params({"c1": penalties[0], "c2": penalties[1]})
        trainer.train(str(model))
        return score(load_crfsuite(model))

    train(max([(0, 1), (0, 0.01), (0.1, 0.01)], key=train))


def spacy_tagger(pipeline: Any) -> Tagger:
    """It gets whole judgments, on which it is a little faster than on sentences."""

    def spans(doc: Any) -> Spans:
        known = [each for each in doc.ents if each.label_ in _SPACY_LABELS]
        return [(each.start_char, each.end_char, _SPACY_LABELS[each.label_]) for each in known]

    return lambda texts: (with_whole_addresses(spans(doc)) for doc in pipeline.pipe(texts, batch_size=2))


def load_spacy(model: Path | str) -> Tagger:
    """Only what finding entities needs: the tokeniser, and the recogniser, which has its own encoder."""
    import spacy

    needless = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler"]
    return spacy_tagger(spacy.load(model, exclude=needless))


def train_spacy(gold: list[Any], score: Callable[[Tagger], float], model: Path) -> None:
    """Its default recogniser over characters, kept as it was at the epoch that does best on dev."""
    import spacy
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    pipeline = spacy.blank("zh")
    pipeline.add_pipe("ner")
    examples = [
        Example.from_dict(pipeline.make_doc(text), {"entities": spans})
        for text, spans in labelled_sentences(gold)
    ]
    optimiser, best = pipeline.initialize(lambda: examples), (-1.0, b"")
    for epoch in range(1, 13):
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, 16):
            pipeline.update(batch, sgd=optimiser, drop=0.1)
        if epoch % 3 == 0:
            best = max(best, (score(spacy_tagger(pipeline)), pipeline.to_bytes()))
    pipeline.from_bytes(best[1]).to_disk(model)


def load_jieba(_: None) -> Tagger:
    import jieba.posseg

    jieba.setLogLevel("WARNING")

    def tag(text: str) -> Spans:
        spans, start = [], 0
        for word, kind in jieba.posseg.cut(text):
            if kind in _JIEBA_LABELS:
                spans.append((start, start + len(word), _JIEBA_LABELS[kind]))
            start += len(word)
        return with_whole_addresses(spans)

    return partial(map, tag)


OURS, _KEPT = "Spanwright, shipped model", RUNS / "peers"
STREAM, ONE_BY_ONE = "the same, on a stream in batches", "the same, on a stream one by one"
CRFSUITE = "python-crfsuite"
PEERS = {
    "Aho-Corasick scan": Peer(
        "the gold's mentions",
        "ahocorasick_rs",
        load_aho_corasick,
        _KEPT / "mentions.json",
        1000,
        list_mentions,
    ),
    OURS: Peer("the data of its card, recipe", "spanwright", load_spanwright, "zh-judgments", 1000),
    STREAM: Peer(
        "", "spanwright", partial(load_spanwright, feed=generated, batch_size=32), "zh-judgments", 1000
    ),
    ONE_BY_ONE: Peer("", "spanwright", partial(load_spanwright, feed=generated), "zh-judgments", 1000),
    "Spanwright, gold alone": Peer(
        "20 gold", "spanwright", load_spanwright, _KEPT / "spanwright", 1000, train_spanwright
    ),
    CRFSUITE: Peer(
        "20 gold", "pycrfsuite", load_plain_crfsuite, _KEPT / "plain-crfsuite", 125, train_plain_crfsuite
    ),
    "python-crfsuite, tuned": Peer(
        "20 gold", "pycrfsuite", load_crfsuite, _KEPT / "crfsuite", 125, train_crfsuite
    ),
    "jieba": Peer("as released", "jieba", load_jieba, None, 20),
    "spaCy, trained": Peer("20 gold", "spacy", load_spacy, _KEPT / "spacy", 10, train_spacy),
    "spaCy zh_core_web_sm": Peer("as released", "zh_core_web_sm", load_spacy, "zh_core_web_sm", 10),
    "BERT, in Spanwright": Peer(
        "20 gold, 1,000 raw, recipe", "onnxruntime", load_spanwright, RUNS / "transformer/zh-judgments", 1
    ),
}

if __name__ == "__main__":
    peer, texts = PEERS[sys.argv[1]], json.loads(Path(sys.argv[2]).read_bytes())
    tagger = peer.load(peer.model)
    deque(tagger(["原告陈望舒诉被告刘岚一案。"]), maxlen=0)
    Path(sys.argv[3]).write_text(str(time.process_time()))
    deque(tagger(texts), maxlen=0)

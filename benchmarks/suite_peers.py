"""spaCy with its word vectors, and the transformer, on the gold of three sets of the suite.

    python benchmarks/suite_peers.py [spacy] [transformer]

spaCy needs spacy-model-en_core_web_lg and spacy-model-de_core_news_lg, from conda-forge. Predictions for the
test files are kept in benchmarks/.runs/suite-peers.
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from tasks import DATA, RUNS, print_table

import spanwright
from spanwright import Document
from spanwright.formats import write_documents

VECTORS = {"en-literature": "en_core_web_lg", "en-wnut": "en_core_web_lg", "de-legal": "de_core_news_lg"}
SPACY_STEPS = 600


def spacy_predictions(name: str, texts: list[str]) -> Iterable[Document]:
    """spaCy's default recogniser with static vectors, kept as it was at the step that does best on dev."""
    import spacy
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train
    from spacy.tokens import DocBin

    language = name.split("-")[0]
    blank = spacy.blank(language)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for part in ("train", "dev"):
            docs = DocBin()
            for document in spanwright.read_documents(DATA / name / f"{part}.jsonl"):
                doc = blank(document.text)
                spans = (doc.char_span(*span[:3], alignment_mode="expand") for span in document.spans)
                doc.ents = spacy.util.filter_spans(span for span in spans if span)
                docs.add(doc)
            docs.to_disk(folder / f"{part}.spacy")
        init_config(lang=language, pipeline=["ner"]).to_disk(folder / "config.cfg")
        overrides = {
            **{f"paths.{part}": str(folder / f"{part}.spacy") for part in ("train", "dev")},
            "paths.vectors": VECTORS[name],
            "components.tok2vec.model.embed.include_static_vectors": True,
            "training.max_steps": SPACY_STEPS,
        }
        train(folder / "config.cfg", folder, overrides=overrides)
        pipeline = spacy.load(folder / "model-best")
    for doc in pipeline.pipe(texts):
        yield Document(doc.text, [spanwright.Span(e.start_char, e.end_char, e.label_) for e in doc.ents])


def transformer_predictions(name: str, texts: list[str]) -> Iterable[Document]:
    """The transformer learner with its defaults and no raw text."""
    gold = DATA / name / "train.jsonl"
    return spanwright.train(gold=gold, learner="transformer", set={"training.report": False}).pipe(texts)


PEERS = {"spacy": spacy_predictions, "transformer": transformer_predictions}


def f1(peer: str, name: str) -> float:
    test, predictions = DATA / name / "test.jsonl", RUNS / "suite-peers" / f"{peer} {name}.jsonl"
    if not predictions.exists():
        predictions.parent.mkdir(parents=True, exist_ok=True)
        texts = [document.text for document in spanwright.read_documents(test)]
        write_documents(list(PEERS[peer](name, texts)), predictions)
    return spanwright.evaluate(predictions, test).overall.f1


if __name__ == "__main__":
    rows = [[peer, *(f1(peer, name) for name in VECTORS)] for peer in sys.argv[1:] or PEERS]
    print_table(["", *VECTORS], rows)

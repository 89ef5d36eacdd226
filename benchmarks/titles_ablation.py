"""Polish titles: what each group of features is worth, and the baselines, by five-fold cross-validation.

    python benchmarks/titles_ablation.py [--seconds N]

To save time the CRF learns from the gold alone, a group is left out by blanking its values, and one document
pass is fitted on the held-out parts of all folds together. Triggers are mined anew for each fold. Finished
rows are kept in benchmarks/.runs/titles, and --seconds stops early so that the work can be done in pieces.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple, get_args

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier
from titles import ADDITIONS, FOLDS, RUNS, prepare

from spanwright.io.progress import Progress
from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.linguistic.morphology import Category, Morphology
from spanwright.knowledge.linguistic.noun_groups import NounGroups
from spanwright.knowledge.linguistic.punctuation import quotations
from spanwright.learners.protocol import Learner
from spanwright.model.document_pass import choose
from spanwright.model.recogniser import consider
from spanwright.text.tokens import SPACED, UPPER
from spanwright.training.calibration import fit_document_pass
from spanwright.training.corpus import FeaturizedDocument
from spanwright.training.examples import gold_example
from spanwright.training.fitting import fit_knowledge, with_final_triggers
from spanwright.training.trainer import Trainer

SEEDS = (0, 1)
EVERYTHING = {
    "features.orthography": True,
    "features.morphology": True,
    "features.noun_groups": True,
    "features.quoted_phrases": True,
    "wordnet.path": ADDITIONS["wordnet.path"],
    "names.model": ADDITIONS["names.model"],
}
# Each group, as the names of its sources or attributes.
GROUPS = {
    "quotation structure": ["quotes"],
    "word clusters": ["word clusters"],
    "triggers": ["triggers"],
    "quoted phrases": ["quoted phrases"],
    "title gazetteer": ["titles.txt"],
    "lemma": ["lemma"],
    "tag and class": ["tag", "class"],
    "case, number, gender": ["case", "number", "gender"],
    "agreement": ["agreement"],
    "reason for a capital": ["capital"],
    "noun groups": ["noun groups"],
}
EXTRAS = {"orthography": ["orthography"], "WordNet": ["wordnet"], "name model": ["names"]}
BY_DICTIONARY = ["morphology", "noun groups"]

Spans = set[tuple[int, int]]


class Fold(NamedTuple):
    knowledge: Knowledge
    blank: Learner
    training: list[FeaturizedDocument]
    held_out: list[FeaturizedDocument]


@cache
def folds() -> list[Fold]:
    project, corpus = prepare("pl-titles", *EVERYTHING.items())
    first = corpus.knowledge
    # The tagger's morphology stands beside the dictionary's, under another name, before the triggers.
    tagger = Analyser("morfeusz", str(ADDITIONS["morphology.tagger"]))
    tagged = [Morphology(tagger, get_args(Category)), NounGroups(tagger)]
    for source in tagged:
        renamed = tuple(each._replace(name="tagged") for each in source.declaration.attributes)
        source.declaration = replace(source.declaration, name="tagger", attributes=renamed)
    knowledge = Knowledge([*first.sources[:-1], *tagged, first.sources[-1]], first.labels)
    gold = [replace(each, attributes=knowledge.read(each.tokens).attributes) for each in corpus.gold]
    made = []
    for fold in range(FOLDS):
        kept = [each for index, each in enumerate(gold) if index % FOLDS != fold]
        part = replace(corpus, knowledge=knowledge, gold=kept, dev=gold[fold::FOLDS])
        part = fit_knowledge(project, part, Progress())
        made.append(
            Fold(
                with_final_triggers(part.knowledge),
                Trainer(project, part, Progress()).blank,
                part.gold,
                part.dev,
            )
        )
    return made


def shown(knowledge: Knowledge, hidden: list[str]) -> np.ndarray:
    """For each attribute, whether neither it nor its source is hidden."""
    owners = {each.name: source.name for source in knowledge.declarations for each in source.attributes}
    return np.array([not {each.name, owners.get(each.name)} & set(hidden) for each in knowledge.attributes])


def crf(hidden: list[str]) -> Iterator[tuple[Spans, FeaturizedDocument]]:
    epochs = prepare("pl-titles", *EVERYTHING.items())[0].training.gold_epochs
    for seed in SEEDS:
        random, held_out = np.random.default_rng(seed), []
        for knowledge, blank, training, judges in folds():
            mask = shown(knowledge, hidden)
            examples = [gold_example(replace(each, attributes=each.attributes * mask)) for each in training]
            learner = blank.branch()
            for _ in range(epochs):
                learner.learn(examples, random)
            tagger = learner.tagger()
            for each in judges:
                matches = each.matches[:0] if "titles.txt" in hidden else each.matches
                held_out.append(
                    (consider(tagger, knowledge, each.tokens, matches, each.attributes * mask), each)
                )
        document_pass = fit_document_pass(held_out, 1, len(knowledge.sources))
        for candidates, each in held_out:
            probabilities = document_pass.probabilities(candidates)
            chosen = choose(candidates.spans, probabilities, document_pass.threshold, len(each.tokens))
            yield as_spans(candidates.spans[chosen]), each


def rules(use_list: bool, use_triggers: bool, use_quotes: bool) -> Iterator[tuple[Spans, FeaturizedDocument]]:
    """The list's hits; the quotation or capitalised words after a trigger; capitalised quotations."""
    for knowledge, _, _, judges in folds():
        for each in judges:
            tokens, found = each.tokens, {}
            ends = {first: end for first, end in quotations(tokens) if tokens.kinds[first] == UPPER}
            if use_triggers:
                for first in np.flatnonzero(knowledge.sources[-1].fires(tokens) & (tokens.kinds == UPPER)):
                    end = first + 1
                    while end < len(tokens) and tokens.kinds[end] == UPPER and tokens.gaps[end] <= SPACED:
                        end += 1
                    found[first] = ends.get(first, end)
            found |= (dict(as_spans(each.matches)) if use_list else {}) | (ends if use_quotes else {})
            yield set(found.items()), each


def decision_tree() -> Iterator[tuple[Spans, FeaturizedDocument]]:
    """Each token is classed as outside, first or inner, from the recipe's attributes in a window of three."""
    for knowledge, _, training, judges in folds():
        mask = shown(knowledge, BEYOND)
        tags = np.concatenate([token_tags(each) for each in training])
        table = sparse.vstack([one_hot(each, mask) for each in training], "csc")
        usable = np.flatnonzero(table[tags > 0].sum(axis=0) >= 3)
        tree = DecisionTreeClassifier(min_samples_leaf=3, class_weight={0: 1, 1: 2, 2: 2}, random_state=0)
        tree.fit(table[:, usable], tags)
        for each in judges:
            guessed = [*tree.predict(one_hot(each, mask)[:, usable]).tolist(), 0]
            firsts = [token for token, tag in enumerate(guessed) if tag == 1]
            yield (
                {
                    (first, next(t for t in range(first + 1, len(guessed)) if guessed[t] != 2))
                    for first in firsts
                },
                each,
            )


def token_tags(reading: FeaturizedDocument) -> np.ndarray:
    tags = np.zeros(len(reading.tokens), int)
    for first, end, _ in reading.spans:
        tags[first:end], tags[first] = 2, 1
    return tags


def one_hot(reading: FeaturizedDocument, mask: np.ndarray, slots: int = 1_000_003) -> sparse.csr_array:
    tokens = reading.tokens
    values = np.column_stack([reading.attributes[:, mask], tokens.words % slots, tokens.shapes, tokens.kinds])
    window = np.hstack([np.roll(values, shift, axis=0) for shift in (1, 0, -1)])
    rows, columns = np.nonzero(window)
    hashed = (window[rows, columns] * 7919 + columns * 104_729) % slots
    places = rows.astype(np.int32), hashed.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), np.float32), places), (len(tokens), slots))


def as_spans(rows: np.ndarray) -> Spans:
    return {(first, end) for first, end, *_ in rows.tolist()}


def score(results: Iterator[tuple[Spans, FeaturizedDocument]]) -> list[float]:
    counts = [(len(found & as_spans(each.spans)), len(found), len(each.spans)) for found, each in results]
    right, given, wanted = np.sum(counts, axis=0).tolist()
    return [100 * right / max(given, 1), 100 * right / wanted, 200 * right / (given + wanted)]


def hiding(*groups: list[str]) -> list[str]:
    return [name for group in groups for name in group]


BEYOND = hiding(*EXTRAS.values(), ["tagger"])
ROWS: dict[str, Callable[[], Iterator[tuple[Spans, FeaturizedDocument]]]] = {
    "all groups": partial(crf, BEYOND),
    "no knowledge": partial(crf, hiding(BEYOND, *GROUPS.values())),
    **{f"without {name}": partial(crf, BEYOND + group) for name, group in GROUPS.items()},
    **{f"with {name}": partial(crf, sorted(set(BEYOND) - set(group))) for name, group in EXTRAS.items()},
    "with the tagger": partial(crf, hiding(*EXTRAS.values(), BY_DICTIONARY)),
    "rules: the list": partial(rules, True, False, False),
    "rules: triggers": partial(rules, False, True, False),
    "rules: list and triggers": partial(rules, True, True, False),
    "rules: list, triggers and quotations": partial(rules, True, True, True),
    "decision tree": decision_tree,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=np.inf, help="start no new row after this long")
    deadline = time.monotonic() + parser.parse_args().seconds
    RUNS.mkdir(parents=True, exist_ok=True)
    file = RUNS / "ablation.json"
    done = json.loads(file.read_text()) if file.exists() else {}
    for name, results in ROWS.items():
        if name not in done and time.monotonic() < deadline:
            done[name] = score(results())
            file.write_text(json.dumps(done))
        if name in done:
            print(f"{name:40}", "P {:.1f}  R {:.1f}  F1 {:.1f}".format(*done[name]), flush=True)

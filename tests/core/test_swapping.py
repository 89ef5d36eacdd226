import numpy as np

from spanwright import read_documents
from spanwright.knowledge.collection import Knowledge
from spanwright.learners.tags import read_spans
from spanwright.training.augmentation import MentionSwapper
from spanwright.training.corpus import featurize
from spanwright.training.examples import gold_example


def test_swapped_copies_are_not_held_and_are_the_same_in_any_order(harbour):
    knowledge = Knowledge((), ["PERSON", "VESSEL"])
    gold = read_documents(harbour / "gold.jsonl")
    examples = [gold_example(featurize(each, knowledge, knowledge.labels)) for each in gold]
    varied = MentionSwapper(examples, knowledge, 1.0).varied(np.random.default_rng(0))
    texts = [each.tokens.text for each in varied]
    assert varied[0] is not varied[0]
    assert [each.tokens.text for each in varied[::-1]] == texts[::-1]
    assert texts != [each.tokens.text for each in examples]
    for old, new in zip(examples, varied, strict=True):
        assert read_spans(old.tags)[:, 2].tolist() == read_spans(new.tags)[:, 2].tolist()

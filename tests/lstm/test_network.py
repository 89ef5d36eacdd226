"""The paper's equations, the losses, the optimiser and the export."""

import itertools
import math

import numpy as np
import pytest
import torch
from gensim.models import Word2Vec

from spanwright import Document
from spanwright.api import assemble_project
from spanwright.io.progress import Progress
from spanwright.knowledge.source import Attribute
from spanwright.learners.lstm import LEARNER, vectors
from spanwright.learners.lstm.batches import Sentence, endless_batches, pad, sentences_of
from spanwright.learners.lstm.inputs import ABSENT, FIRST_KNOWN, UNSEEN, fit_encoder
from spanwright.learners.lstm.learner import LstmLearner, TaskBatches, seeded
from spanwright.learners.lstm.losses import crf_loss, softmax_loss
from spanwright.learners.lstm.network import softmax_classes
from spanwright.learners.lstm.optimisers import DECAY, EPSILON, SparseAdadelta
from spanwright.learners.lstm.settings import LstmSettings
from spanwright.learners.lstm.tagger import score_sentences
from spanwright.learners.protocol import UNKNOWN, UNMARKED
from spanwright.learners.tags import closes, legal_transitions, opens
from spanwright.text.tokens import tokenize
from spanwright.training.corpus import load_corpus
from spanwright.training.examples import gold_example, weak_example

PAPER = assemble_project(None, "zh-judgments-paper", {})
SETTINGS = {"paper": PAPER.learner.of(LEARNER), "default": LstmSettings()}
INFINITE = np.array([np.inf], np.float32)


def corpus_of(**documents):
    return load_corpus(PAPER, Progress(), documents=documents)


def build(settings, documents, auxiliary=True):
    project = assemble_project(None, None, {})
    corpus = load_corpus(project, Progress(), documents={"gold": documents})
    encoder = fit_encoder(settings, [(each.tokens, each.attributes) for each in corpus.gold])
    with seeded(np.random.default_rng(0)):
        learner = LstmLearner(settings, encoder, len(corpus.knowledge.labels), (), auxiliary)
    return learner, encoder, sentences_of([gold_example(each) for each in corpus.gold], encoder)


def parts_moved(learner, step):
    before = {name: each.clone() for name, each in learner.network.named_parameters()}
    learner.learn(step, np.random.default_rng(0))
    return {
        name.split(".")[0]
        for name, each in learner.network.named_parameters()
        if (each != before[name]).any()
    }


@pytest.mark.parametrize("name", SETTINGS)
def test_auto_annotated_batches_move_nothing_of_the_main_task(name, judgments):
    learner, _, sentences = build(SETTINGS[name], judgments(4, 0))
    learner.learn(TaskBatches(sentences, sentences), np.random.default_rng(0))  # so that momentum could leak
    assert parts_moved(learner, TaskBatches([], sentences)) == {"embedder", "shared_reader", "auxiliary_head"}


def test_gold_batches_move_the_shared_lstm_but_not_the_auxiliary_head(judgments):
    learner, _, sentences = build(SETTINGS["paper"], judgments(4, 0))
    assert parts_moved(learner, TaskBatches(sentences, [])) == {
        "embedder",
        "shared_reader",
        "main_reader",
        "main_head",
    }


def test_the_loss_is_lambda_times_main_plus_the_rest_times_auxiliary(judgments):
    settings = SETTINGS["paper"].model_copy(update={"main_weight": 0.3})
    learner, _, sentences = build(settings, judgments(4, 0))
    network, gold, weak = learner.network.eval(), sentences[:5], sentences[5:]

    def mean_loss(task, batch):
        scores, _ = task(*map(torch.from_numpy, pad([each.rows for each in batch])))
        return softmax_loss(scores, batch).item() / len(batch)

    expected = 0.3 * mean_loss(network.forward, gold) + 0.7 * mean_loss(network.auxiliary, weak)
    assert learner.loss(TaskBatches(gold, weak), np.random.default_rng(0)).item() == pytest.approx(expected)


def test_the_recipe_builds_the_papers_network(judgments):
    network = build(SETTINGS["paper"], judgments(4, 0))[0].network
    assert network.embedder.width == (5 + 4) * 32
    assert (network.main_reader.ahead.hidden_size, network.main_reader.back) == (128, None)
    assert network.main_head.dense.weight.shape == (64, 256)
    assert network.auxiliary_head.dense.weight.shape == (64, 128)
    assert network.main_head.output.out_features == 4
    weights = network.shared_reader.ahead.weight_ih_l0
    assert weights.abs().max().item() == pytest.approx(math.sqrt(6 / sum(weights.shape)), rel=0.01)
    outside, begin, inside, end, single = softmax_classes(1)
    assert single == begin and len({outside, begin, inside, end}) == 4


def test_the_input_is_a_window_of_characters_and_bigrams():
    texts = [(tokenize("甲乙丙丁戊"), np.zeros((5, 0), np.int32))] * 3
    encoder = fit_encoder(SETTINGS["paper"], texts)
    rows, (words, bigrams) = encoder.encode(*texts[0]), encoder.grams(*texts[0]).T
    assert rows[2].tolist() == [*words, *bigrams[:4]] and len(set(rows[2])) == 9
    assert rows[0].tolist() == [ABSENT, ABSENT, *words[:3], ABSENT, ABSENT, *bigrams[:2]]
    assert fit_encoder(SETTINGS["paper"], texts[:2]).grams(*texts[0])[0, 1] == UNSEEN


def test_the_papers_rule_marks_short_party_names_and_keeps_their_sentences():
    text = (
        "原告：王岚汐，男。被告李澈，女。被告欧阳珩霁，女。审理终结。王岚汐经张芮找到李澈。被告周昀，未到庭。"
    )
    corpus = corpus_of(raw=[Document(text)])
    example = weak_example(corpus.raw[0], corpus.knowledge, INFINITE)
    named = type(example)(**{**vars(example), "named_only": True})
    assert "".join(character for character, tag in zip(text, example.tags, strict=True) if tag > 0) == (
        "王岚汐李澈王岚汐李澈"
    )
    assert [text[first:end] for first, end in named.sentences] == [
        "原告：王岚汐，男。",
        "被告李澈，女。",
        "王岚汐经张芮找到李澈。",
    ]


def test_features_that_give_the_answer_are_hidden_on_weak_text():
    tokens, attributes = tokenize("甲乙丙"), np.ones((3, 2), np.int32)
    settings = LstmSettings(input_dropout=0, dropout=0)
    encoder = fit_encoder(settings, [(tokens, attributes)])
    learner = LstmLearner(
        settings, encoder, 1, [Attribute("rules", gives_answer=True), Attribute("list")], True
    )

    def loss(values):
        sentence = Sentence(
            encoder.encode(tokens, attributes * values), np.zeros(3, np.int32), INFINITE, True
        )
        return learner.loss(TaskBatches([], [sentence]), np.random.default_rng(0)).item()

    assert loss(np.int32([1, 1])) == loss(np.int32([0, 1])) != loss(np.int32([1, 0]))


def test_softmax_loss_takes_hard_and_partial_labels():
    scores = torch.randn(4, 1, 4, generator=torch.Generator().manual_seed(0))
    chances = scores[:, 0].softmax(1).numpy()
    tags = np.int32([4, UNMARKED, UNKNOWN])  # the last row is padding
    hard = softmax_loss(scores, [Sentence(None, tags, INFINITE, False)])
    assert hard.item() == pytest.approx(-np.log(chances[0, 1] * chances[1, 0]), rel=1e-5)
    partial = softmax_loss(scores, [Sentence(None, tags, np.float32([np.log(4)]), True)])
    expected = -np.log(chances[0, 1] * (chances[1, 0] + chances[1, 1:].sum() / 4))
    assert partial.item() == pytest.approx(expected, rel=1e-5)


def test_crf_loss_has_the_gradient_of_a_sum_over_every_path():
    generator = torch.Generator().manual_seed(0)
    scores = torch.randn(4, 2, 5, generator=generator, requires_grad=True)
    transitions = torch.randn(5, 5, generator=generator, requires_grad=True)
    allowed = [[4, UNKNOWN, UNKNOWN, 0], [1, 3]]
    legal = legal_transitions(5)

    def log_sum(sentence, tags):
        choices = [range(5) if tag == UNKNOWN else [tag] for tag in tags]
        totals = [
            scores[range(len(path)), sentence, path].sum() + transitions[path[:-1], path[1:]].sum()
            for path in map(list, itertools.product(*choices))
            if opens(path[0]) and closes(path[-1]) and legal[path[:-1], path[1:]].all()
        ]
        return torch.stack(totals).logsumexp(0)

    exact = sum(
        log_sum(index, [UNKNOWN] * len(tags)) - log_sum(index, tags) for index, tags in enumerate(allowed)
    )
    ours = crf_loss(
        scores, transitions, [Sentence(None, np.int32(tags), INFINITE, True) for tags in allowed], 0.0
    )
    gradients = [torch.autograd.grad(loss, [scores, transitions]) for loss in (ours, exact)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=0)


def test_sparse_adadelta_takes_the_steps_of_adadelta():
    generator = torch.Generator().manual_seed(0)
    start = torch.randn(30, 3, generator=generator)
    sparse, dense = (
        torch.nn.Embedding.from_pretrained(start.clone(), False, sparse=on) for on in (True, False)
    )
    optimisers = SparseAdadelta(sparse.weight), torch.optim.Adadelta([dense.weight], rho=DECAY, eps=EPSILON)
    for rows in torch.randint(30, (60, 4), generator=generator):
        for table, optimiser in zip((sparse, dense), optimisers, strict=True):
            optimiser.zero_grad()
            table(rows).square().sum().backward()
            optimiser.step()
    torch.testing.assert_close(sparse.weight, dense.weight)
    assert not torch.allclose(sparse.weight, start, atol=1e-3)


def test_word2vec_draws_its_negative_samples_by_frequency(monkeypatch):
    models = []
    monkeypatch.setattr(vectors, "Word2Vec", lambda *a, **k: models.append(Word2Vec(*a, **k)) or models[-1])
    counts = np.arange(1, 30)
    rows, _ = vectors.pretrain([np.repeat(FIRST_KNOWN + np.arange(len(counts)), counts)], 4, 0)
    chances, expected = np.diff(models[0].cum_table, prepend=0), counts[np.array(rows) - FIRST_KNOWN] ** 0.75
    np.testing.assert_allclose(chances / chances.sum(), expected / expected.sum(), rtol=1e-3)


def test_each_pass_gives_every_sentence_once():
    sentences = [Sentence(index, np.zeros(1 + index % 9), INFINITE, False) for index in range(50)]
    batches = endless_batches(sentences, 8, np.random.default_rng(0))
    for _ in range(2):
        assert sorted(each.rows for batch in itertools.islice(batches, 7) for each in batch) == list(
            range(50)
        )


@pytest.mark.parametrize("auxiliary", [False, True])
@pytest.mark.parametrize("name", SETTINGS)
def test_onnx_runtime_gives_the_scores_of_pytorch(name, auxiliary, judgments, reports, by_pytorch):
    documents = judgments(4, 0) + reports(4, 0)
    learner, encoder, _ = build(SETTINGS[name], documents, auxiliary)
    network = learner.result.eval()
    tokens = tokenize(" ".join(each.text for each in documents) + " Antidisestablishmentarianism")
    attributes = np.zeros((len(tokens), 0), np.int32)
    expected = score_sentences(by_pytorch(network), encoder, tokens, attributes, 13)
    np.testing.assert_allclose(learner.tagger().scores(tokens, attributes), expected, atol=1e-4)

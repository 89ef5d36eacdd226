"""Which document to label next."""

from collections.abc import Collection, Mapping

import numpy as np

from spanwright.formats.annotations.review import Split
from spanwright.kernels import Int64Array
from spanwright.model.recogniser import Model, consider
from spanwright.text.document import Ranges
from spanwright.text.normalization import plain_text
from spanwright.text.phrases import phrase_keys
from spanwright.text.tokens import tokenize

# Opening and accepting a document costs about as much as reading this many characters.
_OVERHEAD = 200
# A near-duplicate has this share of its runs of tokens in common with documents that were reviewed.
_RUN, _DUPLICATE_SHARE = 6, 0.8
# The characters that are compared for one choice, so that a pool of near-duplicates keeps nobody waiting.
_MOST_COMPARED = 1_000_000


def worth(model: Model, text: str, italics: Ranges = ()) -> float:
    """What the model may learn from a text's labels, for each character that has to be read."""
    view = plain_text(text)
    tokens = model.knowledge.tokenize(view.text, (), view.ranges_from_original(italics))
    if not len(tokens):
        return 0.0
    candidates = consider(model.tagger, model.knowledge, tokens, *model.knowledge.read(tokens))
    likelihood = candidates.probabilities.astype(np.float64)
    doubt = np.minimum(likelihood, 1 - likelihood)
    # Where a rule matches and the learner disagrees, one of them has something to learn. The document pass
    # knows how far each source can be trusted, so the matches of a noisy list count for little.
    matched = candidates.matches[:, 0]
    trust = model.document_pass.probabilities(candidates)[matched] if model.document_pass else 1.0
    doubt[matched] = np.maximum(doubt[matched], np.minimum(trust - likelihood[matched], 0.5))
    # A name teaches little more by recurring, so only its most doubtful mention counts.
    names, name_of = np.unique(candidates.names, return_inverse=True)
    by_name = np.zeros(len(names))
    np.maximum.at(by_name, name_of, doubt)
    return float(by_name.sum() / (len(text) + _OVERHEAD))


class Queue:
    """The order of a pool of texts. Their keys are hashes, so the order of the keys is a random one.

    The first keys are reserved for dev. No model has a say in which of them come up, or when.
    """

    def __init__(self, texts: Mapping[str, str], dev_share: float) -> None:
        self._texts = texts
        self._dev_share = dev_share
        keys = sorted(texts)
        reserved = round(dev_share * len(keys))
        self.trainable = keys[reserved:]
        self._reserved = set(keys[:reserved])
        self._order: dict[Split, list[str]] = {"dev": keys[:reserved], "gold": self.trainable}
        self._duplicates: set[str] = set()
        self._seen_runs: Int64Array = np.zeros(0, np.int64)

    def part(self, key: str) -> Split:
        return "dev" if key in self._reserved else "gold"

    def rank(self, worths: Mapping[str, float]) -> None:
        self._order["gold"] = sorted(self.trainable, key=lambda key: -worths.get(key, -1))

    def remember(self, texts: Collection[str]) -> None:
        """From now on, texts much like these come last."""
        runs = np.concatenate([self._seen_runs, *map(_runs, texts)])
        self._seen_runs = np.sort(runs, kind="stable")  # which is quick on what is mostly sorted

    def next(self, done: Collection[str], gold_count: int, dev_count: int) -> str | None:
        """Choose the key of the next text: from dev when that is due, and near-duplicates last."""
        dev_is_due = dev_count + 0.5 <= self._dev_share * (gold_count + dev_count + 1)
        parts: tuple[Split, Split] = ("dev", "gold") if dev_is_due else ("gold", "dev")
        waiting = [key for part in parts for key in self._order[part] if key not in done]
        compared = 0
        for key in waiting:
            if key not in self._duplicates:
                if compared > _MOST_COMPARED or not self._is_near_duplicate(self._texts[key]):
                    return key
                self._duplicates.add(key)
                compared += len(self._texts[key]) + _OVERHEAD
        return waiting[0] if waiting else None

    def _is_near_duplicate(self, text: str) -> bool:
        runs, seen = _runs(text), self._seen_runs
        if not len(runs) or not len(seen):
            return False
        known = seen[np.minimum(seen.searchsorted(runs), len(seen) - 1)] == runs
        return bool(known.mean() >= _DUPLICATE_SHARE)


def _runs(text: str) -> Int64Array:
    words = tokenize(plain_text(text).text).words
    firsts = np.arange(max(len(words) - _RUN + 1, 0), dtype=np.int32)
    return np.unique(phrase_keys(words, np.column_stack([firsts, firsts + _RUN])))

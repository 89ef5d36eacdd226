from spanwright import Document, Span
from spanwright.knowledge.collection import Knowledge
from spanwright.training.corpus import featurize
from spanwright.training.weak_labels.cleaning import without_plain_words


def test_only_plain_words_that_open_a_sentence_lose_their_weak_label():
    texts = [
        ("He said that he knew what he saw.", ["He"]),
        ("Orlo sailed, and he met He there.", ["Orlo"]),
        ("Fever came, then fever again, and more fever.", ["Fever", "fever"]),
        ("He Mingzhu came.", ["He Mingzhu"]),
        ("", []),
    ]
    readings = []
    for text, names in texts:
        starts = [
            (start, name) for name in names for start in range(len(text)) if text.startswith(name, start)
        ]
        spans = tuple(Span(start, start + len(name), "X", name) for start, name in sorted(starts))
        readings.append(featurize(Document(text, spans), Knowledge((), ["X"]), ["X"]))
    assert [len(each.spans) for each in readings] == [1, 1, 3, 1, 0]
    assert [len(each.spans) for each in without_plain_words(readings)] == [0, 1, 3, 1, 0]

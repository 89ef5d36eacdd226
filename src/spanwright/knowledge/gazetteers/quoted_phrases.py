"""A gazetteer of the phrases that the raw text puts in quotation marks more than once."""

from collections import Counter

from spanwright.knowledge.gazetteers.inflected import InflectedList
from spanwright.knowledge.gazetteers.weighted import WeightedGazetteer
from spanwright.knowledge.linguistic.punctuation import quotations
from spanwright.knowledge.source import BuildContext, Declaration, RawText, feature_switch
from spanwright.text.tokens import UNSPACED, UPPER

_LONGEST, _FEWEST_QUOTATIONS = 8, 2


def _build(context: BuildContext) -> WeightedGazetteer | None:
    counts = Counter(
        " ".join(tokens.text[tokens.starts[first] : tokens.ends[end - 1]].split())
        for tokens in context.raw
        for first, end in quotations(tokens)
        if tokens.kinds[first] in (UPPER, UNSPACED) and end - first <= _LONGEST
    )
    entries = [(text, 0, False) for text, count in counts.items() if count >= _FEWEST_QUOTATIONS]
    analyser = context.analyser.without_context()
    carries = f"{len(entries):,} phrases that the raw text quotes, stored as hashes{analyser.describe()}"
    declaration = Declaration("quoted phrases", ("quoted",), "feature", carries=carries)
    gazetteer = WeightedGazetteer(declaration, InflectedList.build(entries, analyser), analyser)
    return gazetteer.weighed(context.raw, by_quotes=True) if context.raw else None


SOURCE = feature_switch("quoted_phrases", _build, {}, RawText.ALL)  # It is saved as a weighted gazetteer.

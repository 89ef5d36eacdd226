"""Every type of knowledge source. The order here is the order of a model's features."""

from typing import Any

from spanwright.knowledge import rules
from spanwright.knowledge.gazetteers import quoted_phrases
from spanwright.knowledge.gazetteers import source as gazetteers
from spanwright.knowledge.linguistic import (
    clusters,
    italics,
    morphology,
    name_model,
    noun_groups,
    orthography,
    quotes,
    topic,
)
from spanwright.knowledge.source import SourceType
from spanwright.knowledge.triggers import source as triggers
from spanwright.knowledge.wordnet import source as wordnet

SOURCES: list[SourceType[Any]] = [
    rules.SOURCE,
    gazetteers.SOURCE,
    orthography.SOURCE,
    morphology.SOURCE,
    noun_groups.SOURCE,
    quotes.SOURCE,
    italics.SOURCE,
    quoted_phrases.SOURCE,
    clusters.SOURCE,
    wordnet.SOURCE,
    name_model.SOURCE,
    triggers.SOURCE,
    topic.SOURCE,
]

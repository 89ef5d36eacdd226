"""The part of a project file that declares knowledge, and the sources that it stands for."""

import warnings
from collections.abc import Mapping, Sequence
from typing import get_args

from pydantic import Field

from spanwright.errors import SpanwrightWarning, UsageError
from spanwright.knowledge.gazetteers.exact import Gazetteer, GazetteerSettings, MatchSettings
from spanwright.knowledge.gazetteers.weighted import WeightedGazetteer
from spanwright.knowledge.linguistic.analyser import Analyser, MorphologySettings
from spanwright.knowledge.linguistic.clusters import WordClusters
from spanwright.knowledge.linguistic.morphology import Category, Morphology
from spanwright.knowledge.linguistic.name_model import NameModel, NameSettings
from spanwright.knowledge.linguistic.noun_groups import NounGroups
from spanwright.knowledge.linguistic.orthography import Orthography
from spanwright.knowledge.linguistic.quotes import Quotes
from spanwright.knowledge.rules import Rule, RuleSettings, expand
from spanwright.knowledge.source import Source
from spanwright.knowledge.triggers.source import TriggerSettings
from spanwright.knowledge.wordnet.source import WordNet, WordNetSettings
from spanwright.settings import Settings
from spanwright.text.tokens import Tokens


class FeatureSettings(Settings):
    orthography: bool = False
    morphology: tuple[Category, ...] | bool = False
    noun_groups: bool = False
    quotes: bool = False
    quoted_phrases: bool = False
    word_clusters: bool = False

    def categories(self) -> list[Category]:
        return list(get_args(Category) if self.morphology is True else dict.fromkeys(self.morphology or ()))


class KnowledgeSettings(Settings):
    fragments: dict[str, str] = Field(default_factory=dict)
    rules: tuple[RuleSettings, ...] = ()
    gazetteers: tuple[GazetteerSettings, ...] = ()
    gazetteer_defaults: MatchSettings = MatchSettings()
    morphology: MorphologySettings = MorphologySettings()
    features: FeatureSettings = FeatureSettings()
    wordnet: WordNetSettings = WordNetSettings()
    names: NameSettings = NameSettings()
    triggers: TriggerSettings = TriggerSettings()

    def analyser(self) -> Analyser:
        return Analyser(self.morphology.dictionary, self.morphology.tagger)

    def settled_gazetteers(self) -> list[GazetteerSettings]:
        """Each list's own settings, laid over the defaults."""
        defaults = self.gazetteer_defaults.model_dump()
        return [
            GazetteerSettings(**defaults | each.model_dump(exclude_unset=True)) for each in self.gazetteers
        ]


def build_sources(
    settings: KnowledgeSettings, raw: Sequence[Tokens] = (), language: str | None = None
) -> list[Source]:
    """All that needs neither labels nor another Spanwright model; training adds the rest."""
    analyser = settings.analyser()
    gazetteers = [build_gazetteer(each, analyser, raw, language) for each in settings.settled_gazetteers()]
    return [*_rules(settings), *gazetteers, *_features(settings, analyser, raw)]


def build_rule(settings: RuleSettings, fragments: Mapping[str, str]) -> Rule:
    patterns = {
        key: expand(text, fragments) for key in ("pattern", "until") if (text := getattr(settings, key))
    }
    return Rule(settings.model_copy(update=patterns))


def build_gazetteer(
    settings: GazetteerSettings, analyser: Analyser, raw: Sequence[Tokens], language: str | None
) -> Source:
    if settings.inflect or settings.weigh:
        return WeightedGazetteer.build(settings, analyser, raw, language)
    return Gazetteer.build(settings, raw, language)


def _rules(settings: KnowledgeSettings) -> list[Source]:
    rules: list[Source] = []
    for number, rule in enumerate(settings.rules, 1):
        named = rule.model_copy(update={"name": rule.name or f"rule {number}"})
        try:
            rules.append(build_rule(named, settings.fragments))
        except ValueError as error:
            raise UsageError(f"{named.name}: {error}") from None
    return rules


def _features(settings: KnowledgeSettings, analyser: Analyser, raw: Sequence[Tokens]) -> list[Source]:
    features = settings.features
    sources: list[Source] = []
    if features.orthography:
        sources.append(Orthography())
    if features.morphology:
        sources.append(Morphology(analyser, features.categories()))
    if features.noun_groups:
        sources.append(NounGroups(analyser))
    if features.quotes:
        sources.append(Quotes())
    if features.quoted_phrases and raw:
        sources.append(WeightedGazetteer.of_quoted_phrases(analyser, raw))
    if features.word_clusters and raw:
        if clusters := WordClusters.build(analyser, raw):
            sources.append(clusters)
        else:
            message = "The raw text is too little for word clusters, so the model goes without them."
            warnings.warn(message, SpanwrightWarning, stacklevel=2)
    if settings.wordnet.path or settings.wordnet.lexicon:
        sources.append(WordNet.build(settings.wordnet, analyser))
    if settings.names.spacy:
        sources.append(NameModel.of_pipeline(settings.names.spacy))
    return sources

"""The keys of a project file that declare knowledge, gathered from the catalog, and building from them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import create_model

from spanwright.knowledge.catalog import SOURCES
from spanwright.knowledge.linguistic.analyser import Analyser, MorphologySettings
from spanwright.knowledge.source import BuildContext, RawText, Source
from spanwright.settings import Settings
from spanwright.text.tokens import Tokens

if TYPE_CHECKING:  # A type checker cannot read the catalog, so it is told of the keys that training reads.
    from spanwright.knowledge.gazetteers.source import GazetteerKeys
    from spanwright.knowledge.linguistic.name_model import NameKeys
    from spanwright.knowledge.rules import RuleKeys
    from spanwright.knowledge.triggers.source import TriggerKeys
    from spanwright.knowledge.wordnet.source import WordNetKeys

    class SourceKeys(RuleKeys, GazetteerKeys, WordNetKeys, NameKeys, TriggerKeys): ...

    class FeatureSettings(Settings):
        italics: bool = False
        topics: tuple[str, ...] = ()
else:
    SourceKeys, FeatureSettings = (
        create_model(name, __base__=tuple(each.settings for each in SOURCES[::-1] if each.table == table))
        for name, table in (("SourceKeys", None), ("FeatureSettings", "features"))
    )


class KnowledgeSettings(SourceKeys):
    """The part of a project that declares its knowledge."""

    morphology: MorphologySettings = MorphologySettings()
    features: FeatureSettings = FeatureSettings()

    def analyser(self) -> Analyser:
        return Analyser(self.morphology.dictionary, self.morphology.tagger)

    def keys_in(self, table: str | None) -> Settings:
        return self.features if table else self

    def raw_text_needed(self) -> RawText:
        return max(each.raw_text(self.keys_in(each.table)) for each in SOURCES)


def build_sources(
    settings: KnowledgeSettings, raw: Sequence[Tokens] = (), language: str | None = None
) -> list[Source]:
    """Build the sources that need neither labels nor another Spanwright model. Training adds the rest."""
    context = BuildContext(settings.analyser(), raw, language)
    return [source for each in SOURCES for source in each.build(settings.keys_in(each.table), context)]

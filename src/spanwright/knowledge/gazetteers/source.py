"""The gazetteers of a project file."""

from collections.abc import Sequence

from spanwright.knowledge.gazetteers.exact import Gazetteer, GazetteerSettings, MatchSettings
from spanwright.knowledge.gazetteers.weighted import WeightedGazetteer
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.source import RawText, Source, SourceType
from spanwright.settings import Settings
from spanwright.text.tokens import Tokens


class GazetteerKeys(Settings):
    gazetteers: tuple[GazetteerSettings, ...] = ()
    gazetteer_defaults: MatchSettings = MatchSettings()

    def settled_gazetteers(self) -> list[GazetteerSettings]:
        """Each list's settings, with the defaults for the keys that it leaves out."""
        defaults = self.gazetteer_defaults.model_dump()
        return [
            GazetteerSettings(**defaults | each.model_dump(exclude_unset=True)) for each in self.gazetteers
        ]


def build_gazetteer(
    settings: GazetteerSettings, analyser: Analyser, raw: Sequence[Tokens], language: str | None
) -> Source:
    if (settings.inflect or settings.weigh) and not settings.exclude:
        return WeightedGazetteer.build(settings, analyser, raw, language)
    return Gazetteer.build(settings, raw, language)


def _raw_text(keys: GazetteerKeys) -> RawText:
    lists = keys.settled_gazetteers()
    if any(each.weigh for each in lists):
        return RawText.ALL
    is_doubtful = any(each.case == "smart" and _may_have_capitals(each) for each in lists)
    return RawText.SAMPLE if is_doubtful else RawText.NONE


def _may_have_capitals(settings: GazetteerSettings) -> bool:
    lists = settings.entries.values() if isinstance(settings.entries, dict) else [settings.entries]
    return bool(settings.path) or any(entry[:1].isupper() for entries in lists for entry in entries)


SOURCE = SourceType(
    GazetteerKeys,
    lambda keys, context: [build_gazetteer(each, *context) for each in keys.settled_gazetteers()],
    {"gazetteer": Gazetteer.load, "weighed gazetteer": WeightedGazetteer.load},
    raw_text=_raw_text,
)

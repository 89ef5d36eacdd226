"""The sources that training adds to the declared ones: another Spanwright model, and triggers."""

from collections.abc import Sequence

from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.gazetteers.source import build_gazetteer
from spanwright.knowledge.source import Source
from spanwright.knowledge.triggers.files import read_reviewed, read_triggers
from spanwright.knowledge.triggers.source import Trigger, Triggers, overruled
from spanwright.model import loading
from spanwright.project.settings import Project
from spanwright.text.tokens import Tokens


def mines_triggers(project: Project) -> bool:
    """Whether training mines triggers: when it is told to, or bootstraps and has no file of them."""
    needed = project.training.strategy == "bootstrap" and project.training.rounds > 0
    return (project.triggers.mine or needed) and project.triggers.path is None


def reads_raw_in_part(project: Project) -> bool:
    """Whether raw text gets no attributes at first. Bootstrapping needs them for only some sentences."""
    return project.training.strategy == "bootstrap" and not project.learner.type.learns_all_raw


def listed_triggers(project: Project, labels: Sequence[str], mined: Sequence[Trigger] = ()) -> list[Trigger]:
    """Return the triggers of the project's files and the mined ones, in the order in which they decide."""
    settings = project.triggers
    listed = read_triggers(settings.path, labels, project.language) if settings.path else []
    reviewed = read_reviewed(settings.reviewed, labels, project.language) if settings.reviewed else []
    return overruled([*listed, *mined], reviewed)


def added_sources(project: Project, labels: Sequence[str]) -> list[Source]:
    """Build the name model and, last, the triggers. Mined ones are empty until ``fit_knowledge``."""
    sources: list[Source] = []
    if path := project.names.model:
        is_shipped = not path.exists() and (loading.SHIPPED / path.name).is_dir()
        sources.append(loading.as_source(loading.load(path.name if is_shipped else path)))
    listed = listed_triggers(project, labels)
    if listed or mines_triggers(project):
        analyser = project.analyser().without_context()
        sources.append(Triggers.build(listed, labels, analyser, project.triggers.wider_context))
    return sources


def trigger_sources(project: Project, knowledge: Knowledge, raw: Sequence[Tokens]) -> Knowledge:
    """The knowledge whose hits triggers are mined from. In it every list counts, and is weighed."""
    first = len(project.rules)
    sources = list(knowledge.sources)
    for index, settings in enumerate(project.settled_gazetteers(), first):
        if settings.use == "feature" or not settings.weigh:
            weighed = settings.model_copy(update={"use": "training", "weigh": settings.weigh or True})
            sources[index] = build_gazetteer(weighed, project.analyser(), raw, project.language)
    if all(new is old for new, old in zip(sources, knowledge.sources, strict=True)):
        return knowledge
    return knowledge.with_sources(sources)

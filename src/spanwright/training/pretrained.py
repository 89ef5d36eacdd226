"""Giving a corpus the pretrained encoder that its project asks for."""

from dataclasses import replace

from spanwright.io.progress import Progress
from spanwright.languages.identify import language_of
from spanwright.learners.pretrained.encoder import Encoder, encoder_for
from spanwright.learners.pretrained.learner import Pretrained
from spanwright.project.settings import Project
from spanwright.training.corpus import Corpus


def with_pretrained(project: Project, corpus: Corpus, progress: Progress) -> Corpus:
    """Fetch and read the encoder, unless the corpus has it already or the learner has no use for it."""
    if corpus.pretrained or not project.uses_pretrained:
        return corpus
    name, texts = project.pretrained, corpus.texts
    if not isinstance(name, str):
        name = encoder_for(project.language or language_of(texts), (each.text for each in texts))
    pretrained = Pretrained(
        Encoder(name, progress),
        texts,
        len(corpus.knowledge.labels),
        project.training.encoder_pieces,
        progress,
    )
    return replace(corpus, pretrained=pretrained)

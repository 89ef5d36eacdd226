"""A teacher labels passages: within its time, and none twice."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spanwright.errors import UsageError, warn
from spanwright.io.progress import Progress
from spanwright.learners.protocol import texts_at_once
from spanwright.model.outside.language_model import CapReached, LanguageModel
from spanwright.model.outside_models import outside_tagger
from spanwright.model.recogniser import warm_up
from spanwright.training.label_cache import Visit, label_cache
from spanwright.training.teachers.source import Question, Teacher

_PASSAGES_A_TURN = 4  # for each that is read at the same time
_HOPELESS = 20  # passages that failed, with none answered


class Work(NamedTuple):
    """How much a teacher has labelled, in this run and in those that filled the cache."""

    characters: int
    seconds: float


def label_texts(
    teacher: Teacher, in_full: Sequence[str], raw: Sequence[str], cache: Path | None, progress: Progress
) -> Work:
    """Label all of ``in_full``, and then ``raw`` in its order for as long as the teacher's time lasts."""
    tagger = outside_tagger(teacher.model)
    turn = _PASSAGES_A_TURN * texts_at_once(teacher.model.tagger)
    if tagger and isinstance(tagger.model, LanguageModel):
        tagger.model.characters_to_send = sum(map(len, (*in_full, *raw)))
    warm_up(teacher.model)
    characters, seconds = 0, 0.0
    with label_cache(cache, teacher.key) as visits:

        def label(passages: Sequence[Question]) -> float:
            """Give the seconds that the passages took, now or before."""
            cached = [visit for each in passages for visit in visits.read(each.key)[:1]]
            teacher.answers.update((visit.text, visit.labels) for visit in cached)
            new = teacher.unasked(passages)
            started = time.perf_counter()
            try:
                teacher.ask(new)
            finally:
                took = time.perf_counter() - started
                pace = took / max(sum(len(each.text) for each in new), 1)
                visits.add(
                    Visit(each.key, teacher.answers[each.key], pace * len(each.text))
                    for each in new
                    if each.key in teacher.answers
                )
            return took + sum(visit.seconds for visit in cached)

        steps = (
            (in_full, None, f"{teacher.name} labels the gold and dev documents"),
            (
                raw,
                teacher.seconds,
                f"{teacher.name} labels raw text for up to {teacher.seconds / 60:g} minutes",
            ),
        )
        try:
            for texts, limit, step in steps:
                waiting = teacher.unasked(each for text in texts for each in teacher.passages(text))
                spent = 0.0
                for done in range(0, len(waiting), turn):
                    if limit is not None and spent >= limit:
                        break
                    # The bar ends with the text or with the time, whichever is nearer.
                    share = max(done / len(waiting), spent / limit if limit else 0)
                    progress.tell(f"{step}, in per cent", int(100 * share), 100)
                    took = label(passages := waiting[done : done + turn])
                    spent, seconds = spent + took, seconds + took
                    characters += sum(len(each.text) for each in passages)
                    if not teacher.answers and len(teacher.faults) >= _HOPELESS:
                        break
        except CapReached as error:
            warn(f"{error} The student learns from what there is.")
    if teacher.faults:
        told = f"{teacher.name} left {len(teacher.faults):,} passage(s) unlabelled. The first:"
        if not teacher.answers:
            raise UsageError(f"{told} {next(iter(teacher.faults.values()))}")
        warn(f"{told} {next(iter(teacher.faults.values()))}")
    return Work(characters, seconds)

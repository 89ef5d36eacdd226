"""The current model, and training the next one in the background."""

import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from spanwright.errors import InputError, SpanwrightError, UsageError
from spanwright.model.loading import load
from spanwright.model.recogniser import Model
from spanwright.training.teachers.opening import first_suggester
from spanwright.web.review import training_job
from spanwright.web.review.workspace import Workspace

MODEL_FOLDER = "review-model"
# So that a round takes the same time however large the pool is. `spanwright train` uses all of it.
RAW_CHARACTERS, RANKED_CHARACTERS = 1_000_000, 10_000_000
_GROWTH, _FEWEST_NEW = 1.2, 2
_PRIME = 7919
# To take over from a given model, the retrained one must lead on dev by the worth of this many entities.
_CLEAR_LEAD = 3


class Retraining:
    def __init__(
        self, workspace: Workspace, first_model: str | None, automatic: bool, labels: Sequence[str] = ()
    ) -> None:
        """Load the models that suggest.

        ``labels`` choose among those of ``first_model``, or else of the project's first teacher.
        """
        self._workspace = workspace
        self._database = workspace.database
        self._folder = workspace.file.parent / MODEL_FOLDER
        self._automatic = automatic
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._progress: dict[str, Any] | None = None
        self._error: str | None = None
        self._started_with: int | None = self._database.note("gold count")
        self._asked_for = first_model, list(labels)
        given = first_suggester(workspace.project, *self._asked_for)
        self._given_name: str | None = given[0] if given else None
        self._given: Model | None = given[1] if given else None
        self._retrained: Model | None = None
        # A teacher's labels are the project's, as they are in training.
        is_teacher = not first_model and not workspace.project.labels
        for label in self._given.labels if self._given and (is_teacher or not workspace.labels()) else ():
            if label.casefold() not in map(str.casefold, workspace.labels()):
                workspace.add_label(label)
        if self._folder.exists():
            try:
                self._retrained = load(self._folder)
            except UsageError as error:
                self._error, self._started_with = str(error), None
            if self._given and self._database.note("score") and self._given_f1() is None:
                self._started_with = None  # The two have yet to be compared.
        else:
            self._started_with = 0 if self._given else None
        workspace.queue.rank(self._database.note("worths") or {})

    def models(self) -> list[Model]:
        """Return the models that suggest, the better one first."""
        score, given_f1 = self._database.note("score"), self._given_f1()
        leads = given_f1 is not None and score["f1"] - given_f1 >= 100 * _CLEAR_LEAD / score["spans"]
        in_order = (self._retrained, self._given) if leads else (self._given, self._retrained)
        return [model for model in in_order if model is not None]

    def status(self) -> dict[str, Any]:
        models = self.models()
        status = {
            "progress": self._progress,
            "error": self._error,
            "has_model": bool(models),
            "score": self._database.note("score"),
            "curve": self._database.note("curve"),
        }
        if self._given:
            suggests = models[0] is self._given
            status["given"] = {"name": self._given_name, "f1": self._given_f1(), "suggests": suggests}
        return status

    def _given_f1(self) -> float | None:
        """The given model's F1 on the dev documents of the last training."""
        f1_by_name: dict[str | None, float] = (self._database.note("score") or {}).get("given", {})
        return f1_by_name.get(self._given_name)

    def start_if_due(self) -> None:
        with self._lock:
            if not self._automatic or self._process or not self._workspace.labels_with_examples():
                return
            before, now = self._started_with, len(self._workspace.gold())
            if before is None or now >= max(before + _FEWEST_NEW, before * _GROWTH):
                try:
                    self.start()
                except SpanwrightError as error:
                    self._error = str(error)

    def start(self) -> None:
        """Start a training, in place of one that is under way."""
        workspace = self._workspace
        with self._lock:
            workspace.reload()
            examples = workspace.labels_with_examples()
            labels = [label for label in workspace.labels() if label in examples]
            if not labels:
                raise InputError("There is no entity to learn from yet. Label a few, or add a rule.")
            self._started_with = count = len(workspace.gold())
            # A pool that is too large to rank whole is sampled anew in each round.
            pool = workspace.raw_sample(RANKED_CHARACTERS, start=count * _PRIME)
            job = training_job.Job(
                str(workspace.file),
                dict(workspace.overrides),
                labels,
                str(self._folder),
                [(each.text, each.italics) for each in workspace.raw_sample(RAW_CHARACTERS).values()],
                {key: (each.text, each.italics) for key, each in pool.items()},
                *self._asked_for,
            )
            self.stop()
            self._error, self._progress = None, {"stage": "training", "step": "", "done": 0, "total": 0}
            # -P keeps the working folder, which holds the user's files, off the import path.
            command = [sys.executable, "-P", "-W", "ignore", "-m", training_job.__name__]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            threading.Thread(target=self._follow, args=(self._process, job, count), daemon=True).start()

    def stop(self) -> None:
        with self._lock:
            if self._process:
                self._process.kill()
                self._process.wait()
            self._process = self._progress = None

    def _follow(self, process: subprocess.Popen[bytes], job: training_job.Job, gold_count: int) -> None:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError), process, process.stdin:
            process.stdin.write(json.dumps(job._asdict(), default=str).encode())
            process.stdin.close()
            for line in process.stdout:
                with self._lock:
                    if process is self._process and line.startswith(b"{"):
                        self._take(json.loads(line), gold_count)
        with self._lock:
            if process is self._process:
                self._process = self._progress = None
                if process.returncode:
                    self._error = f"Training stopped with status {process.returncode}. See the terminal."
                self.start_if_due()

    def _take(self, news: dict[str, Any], gold_count: int) -> None:
        self._progress = news.get("progress", self._progress)
        self._error = news.get("error", self._error)
        try:
            if "model" in news:
                model = load(news["model"])
                model("Load the compiled code before a document waits for it.")
                self._retrained = model
                if curve := self._database.note("curve"):
                    self._database.keep_note("curve", curve | {"old": True})
                self._database.keep_note("gold count", gold_count)
            if "worths" in news:
                self._workspace.queue.rank(news["worths"])
            for name in news.keys() & {"score", "worths", "curve"}:
                self._database.keep_note(name, news[name])
        except SpanwrightError as error:
            self._error = str(error)

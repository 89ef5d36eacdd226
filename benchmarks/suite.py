"""The suite: seven domains in five languages, each trained with the defaults on its gold and raw text.

    python benchmarks/suite.py                              # dev files, one seed
    python benchmarks/suite.py --test --seeds 3 --older     # the figures in the manual
    python benchmarks/suite.py de-legal ja-wiki --gold-only
    python benchmarks/suite.py --pretrained --set learner.dropout=0.3

To be quick it skips the closing table and its check on raw text, unless given --set training.report=true.
With --pretrained a set's seeds share the passages that the encoder read for the first, to save time.
Models and scores are kept in benchmarks/.runs/suite, under the options and --name, so a stopped run goes on
where it was. After changing the code, give a new --name or --fresh.
"""

import argparse
import json
import resource
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from typing import Any
from unittest import mock
from urllib.parse import quote

from tasks import DATA, RUNS, TRAINING, print_table

import spanwright
from spanwright.learners.pretrained.learner import Pretrained
from spanwright.project.file import parse_override

SUITE = ("de-legal", "ja-wiki", "ko-klue", "es-clinical", "en-echr", "en-wnut", "en-literature")
# These come with knowledge, and stay out of the suite's mean.
OLDER = ("zh-judgments", "en-bc5cdr", "pl-titles")
SURE = 0.95

Result = dict[str, float]


def task(name: str, split: str) -> tuple[dict[str, Any], Any]:
    """The arguments of ``train`` for a set, and the documents to score on."""
    folder = DATA / name
    training = TRAINING.get(name) or {"gold": folder / "train.jsonl", "raw": next(folder.glob("raw.jsonl*"))}
    if name == "pl-titles":
        training = training | {"recipe": name, "gazetteer": f"TITLE={folder / 'titles.txt'}"}
        if split == "dev":  # it has no dev file, so every third training document is held out
            documents = list(spanwright.read_documents(training["gold"]))
            kept = [each for number, each in enumerate(documents) if number % 3]
            return training | {"gold": kept}, documents[::3]
    return training, folder / f"{split}.jsonl"


def measure(name: str, seed: int, options: argparse.Namespace, run: Path) -> Result:
    """Train and score one set with one seed, unless that was done before."""
    split = "test" if options.test else "dev"
    scores = run / f"{name} {seed} {split}.json"
    training, scored_on = task(name, split)
    folder = run / f"{name} {seed}{'' if isinstance(scored_on, Path) else ' part'}"
    cost = folder.with_name(f"{folder.name} cost.json")
    if options.fresh:
        shutil.rmtree(folder, ignore_errors=True)
        for file in run.glob(f"{name} {seed} *.json"):
            file.unlink()
    if not cost.exists():
        if options.gold_only:
            training = training | {"raw": ()}
        settings = {"training.report": False} | dict(map(parse_override, options.set))
        started = time.process_time()
        spanwright.train(**training, seed=seed, set=settings, output=folder)
        cost.write_text(json.dumps({"seconds": time.process_time() - started}))
    if not scores.exists():
        result = spanwright.evaluate(folder, scored_on)
        documents = spanwright.read_documents(scored_on) if isinstance(scored_on, Path) else scored_on
        figures = {key: getattr(result.micro, key) for key in ("precision", "recall", "f1")}
        figures |= sure_spans(spanwright.load(folder), list(documents))
        scores.write_text(json.dumps(figures | {"calibration": 100 * result.calibration_error}))
    return json.loads(scores.read_text()) | json.loads(cost.read_text())


@contextmanager
def one_encoder_run() -> Iterator[None]:
    """Let all trainings within share what the pretrained encoder read for the first."""
    made: list[Pretrained] = []

    def shared(*arguments: Any) -> Pretrained:
        made[:] = made or [Pretrained(*arguments)]
        return made[0]

    with mock.patch("spanwright.training.pretrained.Pretrained", shared):
        yield
    made.clear()


def sure_spans(model: spanwright.Model, gold: Sequence[spanwright.Document]) -> Result:
    """Count the spans that score at least SURE, and those of them that are right."""
    outcomes = [
        span[:3] in {each[:3] for each in truth.spans}
        for truth, tagged in zip(gold, model.pipe(gold), strict=True)
        for span in tagged.spans
        if span.score is not None and span.score >= SURE
    ]
    return {"sure": len(outcomes), "sure and right": sum(outcomes)}


def row(name: str, results: Sequence[Result], seeds: int) -> list[Any]:
    """Scores are means over the results. Sure spans are pooled, and counted for one seed.

    The time is the longest, which includes running the encoder.
    """
    sure, right = (sum(each[key] for each in results) for key in ("sure", "sure and right"))
    means = [mean(each[key] for each in results) for key in ("precision", "recall", "f1", "calibration")]
    seconds = max(each["seconds"] for each in results)
    return [name, *means, round(sure / seeds), 100 * right / sure if sure else "", seconds]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"any of {', '.join(SUITE + OLDER)}")
    parser.add_argument("--test", action="store_true", help="score the test files, not dev")
    parser.add_argument("--seeds", type=int, default=1, help="how many seeds to average")
    parser.add_argument("--older", action="store_true", help=f"add {', '.join(OLDER)}")
    parser.add_argument("--gold-only", action="store_true", help="leave out the raw text")
    parser.add_argument("--pretrained", action="store_true", help="the same as --set pretrained=true")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a project key")
    parser.add_argument("--name", default="default", help="keeps this run apart from others")
    parser.add_argument("--fresh", action="store_true", help="train the chosen sets again")
    options = parser.parse_args()
    if unknown := set(options.sets) - {*SUITE, *OLDER}:
        parser.error(f"there is no set {', '.join(sorted(unknown))}")
    if options.seeds < 1:
        parser.error("--seeds must be at least 1")
    options.set += ["pretrained=true"] * options.pretrained
    options.sets = list(dict.fromkeys([*(options.sets or SUITE), *OLDER * options.older]))
    return options


def main() -> None:
    options = parse_options()
    parts = [options.name, *["gold only"] * options.gold_only, *sorted(options.set)]
    run = RUNS / "suite" / quote(", ".join(parts), safe=" ,=")
    run.mkdir(parents=True, exist_ok=True)
    results: dict[str, list[Result]] = {name: [] for name in options.sets}
    for name in options.sets:
        with one_encoder_run():
            for seed in range(options.seeds):
                results[name].append(measure(name, seed, options, run))
                print(f"{name}, seed {seed}: F1 {results[name][-1]['f1']:.1f}", flush=True)

    rows = [row(name, results[name], options.seeds) for name in SUITE if name in results]
    if len(rows) > 1:
        pooled = [each for name in SUITE for each in results.get(name, ())]
        rows.append(row("suite" if len(rows) == len(SUITE) else "mean", pooled, options.seeds))
    rows += [row(name, results[name], options.seeds) for name in OLDER if name in results]
    print(f"\n{', '.join(parts)}: {'test' if options.test else 'dev'} files, {options.seeds} seed(s)\n")
    header = ["set", "P", "R", "F1", "calibration", f"spans from {SURE}", "right, %", "training, seconds"]
    print_table(header, rows)
    print(f"Peak memory of this process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


if __name__ == "__main__":
    main()

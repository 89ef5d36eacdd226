"""The transformer, its student and the cascade. Finished work is kept in benchmarks/.runs/transformer.

python benchmarks/transformer.py TASK...    # train, and score on the test file
python benchmarks/transformer.py --distill  # the judgments, with a student and a cascade, timed in one run
python benchmarks/transformer.py --plot     # the manual's plot, from that and `titles_shipped.py --teacher`
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tasks import DATA, RUNS, TRAINING, print_table

import spanwright

FOLDER = RUNS / "transformer"
WIKIGOLD = DATA / "en-wikigold"
TASKS = {
    **{name: TRAINING[name] for name in ("en-literature", "en-bc5cdr", "zh-judgments")},
    "en-wikigold": {"weak": WIKIGOLD / "weak.jsonl", "dev": WIKIGOLD / "dev.jsonl"},
}
# The share is measured on text like the test file's, whose labels are not read.
CASCADE_SAMPLE = DATA / "zh-judgments/dev-other-cases.jsonl"
LABELLING_MINUTES = 4
PLOTTED = "zh-judgments", "pl-titles"


def scoring_file(task: str, part: str) -> Path:
    return DATA / task / (f"{part}-other-cases.jsonl" if task == "zh-judgments" else f"{part}.jsonl")


def made(name: str, *command: object) -> Path:
    """The model that a command writes. What it cost is kept beside it."""
    model = FOLDER / name
    if not model.exists():
        process = subprocess.Popen([sys.executable, "-m", "spanwright", *map(str, command), "-o", model])
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name} failed")
        cost = {"CPU minutes": (usage.ru_utime + usage.ru_stime) / 60, "GB": usage.ru_maxrss * 1024 / 1e9}
        (FOLDER / f"{name}.cost.json").write_text(json.dumps(cost))
    print(name, (FOLDER / f"{name}.cost.json").read_text(), file=sys.stderr)
    return model


def flags(task: str) -> list[str]:
    return [*(f"--{key}={value}" for key, value in TASKS[task].items()), "--set=training.report=false"]


def models(task: str, distill: bool) -> dict[str, Path]:
    teacher = made(task, "train", "--learner=transformer", *flags(task))
    if not distill:
        return {"transformer": teacher}
    crf = made(f"{task}-crf", "train", *flags(task))
    student = made(f"{task}-student", "distill", teacher, f"--minutes={LABELLING_MINUTES}", *flags(task))
    cascade = made(f"{task}-cascade", "cascade", student, teacher, "--raw", CASCADE_SAMPLE)
    return {"CRF": crf, "student": student, "cascade": cascade, "transformer": teacher}


def measure(gold: Path, folder: Path) -> dict[str, float]:
    """F1 by label, and characters for each second of CPU time. A fast model is timed over many passes."""
    model, documents = spanwright.load(folder), list(spanwright.read_documents(gold))
    model(documents[0].text[:500])
    started = time.process_time()
    result = spanwright.evaluate(model, documents)
    seconds, passes = time.process_time() - started, 1
    if seconds < 10:  # then the scoring itself would count
        started, passes = time.process_time(), 0
        while (seconds := time.process_time() - started) < 2:
            passes += len(list(model.pipe(documents))) / len(documents)
    labels = {label: score.f1 for label, score in result.labels.items() if len(result.labels) <= 4}
    speed = passes * sum(len(each.text) for each in documents) / seconds
    return {"F1": result.micro.f1, **labels, "characters a second": speed}


def plot() -> None:
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(1, len(PLOTTED), figsize=(9, 3.6), layout="constrained")
    for panel, task in zip(panels, PLOTTED, strict=True):
        for name, row in json.loads((FOLDER / f"{task}.scores.json").read_text()).items():
            point = (row["characters a second"], row["F1"])
            panel.plot(*point, "o", markersize=8)
            below = name in ("CRF", "cascade")
            panel.annotate(
                name, point, xytext=(0, -16 if below else 8), textcoords="offset points", ha="center"
            )
        panel.set(title=task, xscale="log", xlabel="characters a second on one core", ylabel="F1, all labels")
        panel.margins(0.15, 0.25)
        panel.grid(alpha=0.3)
    figure.savefig(Path(__file__).parent.parent / "docs/images/transformer.png", dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=", ".join(TASKS))
    parser.add_argument("--distill", action="store_true")
    parser.add_argument("--dev", action="store_true", help="score on dev")
    parser.add_argument("--plot", action="store_true")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # A teacher on more cores would label more in its minutes.
    for task in ["zh-judgments"] if arguments.distill else arguments.tasks:
        gold = scoring_file(task, "dev" if arguments.dev else "test")
        rows = {name: measure(gold, folder) for name, folder in models(task, arguments.distill).items()}
        if arguments.distill and not arguments.dev:
            (FOLDER / f"{task}.scores.json").write_text(json.dumps(rows))
        print_table([task, *rows["transformer"]], [[name, *row.values()] for name, row in rows.items()])
    if arguments.plot:
        plot()


if __name__ == "__main__":
    main()

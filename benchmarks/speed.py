"""Spanwright beside its peers: F1, characters a second, start-up and peak memory, on one core.

    python benchmarks/speed.py            # print the table
    python benchmarks/speed.py --write    # also put the table and the plot into the manual
    python benchmarks/speed.py --quick    # only the speeds of the shipped model and python-crfsuite

The first run trains and scores the peers, and keeps that in benchmarks/.runs/peers.
"""

import gc
import json
import os
import re
import sys
import tempfile
import time
from collections import deque
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import peers
from cost import cost_of
from peers import CRFSUITE, ONE_BY_ONE, OURS, PEERS, STREAM, Peer, Tagger
from tasks import RUNS, ZH

import spanwright
from spanwright import Document, Span
from spanwright.evaluation.scoring import compare

DOCS = Path(__file__).parent.parent / "docs"
TURNS = 5
# What is plotted: the key of a measure, its title, its format, and whether its scale is logarithmic.
MEASURES = [
    ("PERSON", "PERSON F1", "{:.1f}", False),
    ("all", "F1, all labels", "{:.1f}", False),
    ("speed", "characters a second", "{:,.0f}", True),
    ("start", "start-up, seconds", "{:.2f}", False),
    ("memory", "peak memory, MB", "{:,.0f}", False),
]


def documents(name: str) -> list[Document]:
    return list(spanwright.read_documents(ZH / name))


def f1(tagger: Tagger, gold: list[Document]) -> dict[str, float]:
    texts = [each.text for each in gold]
    tagged = [
        Document(text, tuple(Span(start, end, label, text[start:end]) for start, end, label, *_ in spans))
        for text, spans in zip(texts, tagger(texts), strict=True)
    ]
    result = compare(gold, tagged, ["PERSON", "ORG", "LOC"])
    return {"PERSON": result.labels["PERSON"].f1, "all": result.micro.f1}


def ready(name: str, peer: Peer) -> bool:
    """Trains the peer if it needs that."""
    if not find_spec(peer.needs):
        print(f"Skipping {name}: {peer.needs} is not installed.", file=sys.stderr)
        return False
    if isinstance(peer.model, Path) and not peer.model.exists():
        if not peer.train:
            print(f"Skipping {name}: there is no {peer.model}.", file=sys.stderr)
            return False
        print(f"Training {name}", file=sys.stderr)
        unfinished, dev = peer.model.with_suffix(".unfinished"), documents("dev.jsonl")
        peer.train(documents("train.jsonl"), lambda tagger: f1(tagger, dev)["all"], unfinished)
        unfinished.rename(peer.model)
    return True


def scores(name: str, tagger: Tagger) -> dict[str, float]:
    """Kept for the slow peers, until their model is newer."""
    peer, kept = PEERS[name], RUNS / "peers" / f"{name}.f1.json"
    made = peer.model.stat().st_mtime if isinstance(peer.model, Path) else 0
    if peer.sample > 100 or not kept.exists() or kept.stat().st_mtime < made:
        print(f"Scoring {name}", file=sys.stderr)
        kept.write_text(json.dumps(f1(tagger, documents("test.jsonl"))))
    return json.loads(kept.read_text())


def sample(texts: list[str], peer: Peer, turn: int) -> list[str]:
    """Evenly spaced judgments, and for a slow peer other ones in each turn."""
    step = len(texts) // peer.sample
    return texts[turn % step :: step]


def speeds(taggers: dict[str, Tagger], texts: list[str]) -> dict[str, float]:
    """In turns, so that all meet the same state of the machine."""
    gc.freeze()  # or a tagger that makes many objects would pay for walking over the others' models
    turns: dict[str, list[float]] = {name: [] for name in taggers}
    for turn in range(TURNS):
        print(f"Turn {turn + 1} of {TURNS}", file=sys.stderr)
        for name, tagger in taggers.items():
            chosen, start = sample(texts, PEERS[name], turn), time.process_time()
            deque(tagger(chosen), maxlen=0)
            turns[name].append(sum(map(len, chosen)) / (time.process_time() - start))
    return {name: median(each) for name, each in turns.items()}


def from_cold(name: str, texts: list[str]) -> dict[str, float]:
    """In a new process: the time to the first tagged sentence, and the peak memory over a turn."""
    with tempfile.TemporaryDirectory() as folder:
        given, started = Path(folder) / "texts.json", Path(folder) / "started"
        given.write_text(json.dumps(sample(texts, PEERS[name], 0)))
        cost = cost_of([sys.executable, peers.__file__, name, str(given), str(started)])
        return {"start": float(started.read_text()), "memory": cost["bytes"] / 1e6}


def table(results: dict[str, dict[str, float]]) -> str:
    header = ["tagger", "trained on", *(title for _, title, _, _ in MEASURES), "Spanwright's speed over it"]
    rows = [header, ["---"] * len(header)]
    for name, result in results.items():
        cells = [form.format(rounded(key, result)) for key, _, form, _ in MEASURES]
        ratio = results[OURS]["speed"] / result["speed"]
        rows.append(
            [
                name,
                PEERS[name].trained_on,
                *cells,
                f"{ratio:,.{2 if ratio < 2 else 1 if ratio < 100 else 0}f}",
            ]
        )
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def rounded(key: str, result: dict[str, float]) -> float:
    return float(f"{result[key]:.3g}") if key == "speed" else result[key]


def plot(results: dict[str, dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 3.8), dpi=110, layout="constrained")
    panels = figure.subplots(1, len(MEASURES), sharey=True, width_ratios=[1, 1, 1.6, 1, 1])
    colours = ["#1f6fb2" if PEERS[name].needs == "spanwright" else "#a5adb5" for name in results]
    for panel, (key, title, form, logarithmic) in zip(panels, MEASURES, strict=True):
        values = [rounded(key, result) for result in results.values()]
        bars = panel.barh(list(results), values, color=colours, log=logarithmic)
        panel.bar_label(bars, [form.format(value) for value in values], padding=3, fontsize=9)
        panel.set_xlim((100, max(values) * 150) if logarithmic else (0, max(values) * 1.3))
        panel.set_title(title + " (log scale)" * logarithmic, loc="left", fontsize=10)
        panel.tick_params(which="both", bottom=False, labelbottom=False, left=False)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.savefig(path)


def print_ratios(measured: dict[str, float]) -> None:
    for name, speed in measured.items():
        ratio = f", {speed / measured[CRFSUITE]:.1f} times {CRFSUITE}" if CRFSUITE in measured else ""
        print(f"{name}: {speed:,.0f} characters a second{ratio}")


def main() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    (RUNS / "peers").mkdir(parents=True, exist_ok=True)
    is_quick = "--quick" in sys.argv
    names = [OURS, STREAM, ONE_BY_ONE, CRFSUITE] if is_quick else PEERS
    taggers = {name: PEERS[name].load(PEERS[name].model) for name in names if ready(name, PEERS[name])}
    texts = [each.text for each in documents("raw-1000.jsonl.gz")]
    if is_quick:
        print_ratios(speeds(taggers, texts))
        return
    results = {name: scores(name, tagger) for name, tagger in taggers.items()}
    for name, speed in speeds(taggers, texts).items():
        results[name] |= {"speed": speed, **from_cold(name, texts)}
    print(table(results))
    if "--write" in sys.argv:
        page = DOCS / "benchmarks.md"
        old_table = re.compile(r"^\| tagger \| trained on .*\n(\|.*\n)*", re.MULTILINE)
        page.write_text(old_table.sub(table(results), page.read_text("utf-8")), "utf-8")
        plot(results, DOCS / "images" / "peers.png")


if __name__ == "__main__":
    main()

"""A command with one job, with two, and on a local Ray: its speed, its start and its memory.

    python benchmarks/scale.py [redact|tag] [--input jsonl|csv|parquet|files] [--report]

It wants two idle cores, and takes about two minutes. Each way is run twice, from a cold process to a whole
output: on a tenth of the input and on all of it. The difference gives the rate once it has started.
"""

import argparse
import csv
import hashlib
import json
import os
import shutil
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import psutil
import pyarrow
import pyarrow.parquet
from tasks import ZH, print_table

import spanwright

MODEL = "zh-judgments"
RAW = [ZH / "raw-1000.jsonl.gz", ZH / "raw-more.jsonl.gz"]
JUDGMENTS = 100_000_000
WAYS = {"": (), " --jobs 2": ("--jobs", "2"), " --ray local": ("--ray", "local", "--jobs", "2")}
_LOOK_EVERY = 0.5  # Seconds.


class Run(NamedTuple):
    seconds: float
    parent: float  # Peak resident megabytes.
    worker: float
    output: str  # A digest of it.


def save(texts: list[str], path: Path, kind: str) -> Path:
    """Write the texts as one file, or as a folder of one file each."""
    if kind == "files":
        path.mkdir()
        for number, text in enumerate(texts):
            (path / f"{number}.txt").write_text(text, "utf-8")
        return path
    path = path.with_suffix(f".{kind}")
    if kind == "parquet":
        pyarrow.parquet.write_table(pyarrow.table({"id": range(len(texts)), "text": texts}), path)
        return path
    with path.open("w", encoding="utf-8", newline="") as stream:
        if kind == "csv":
            csv.writer(stream).writerows([("id", "text"), *enumerate(texts)])
        else:
            rows = ({"id": number, "text": text} for number, text in enumerate(texts))
            stream.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def run(command: str, source: Path, *options: str) -> Run:
    """Run the command in a fresh folder beside its input."""
    (folder := source.with_name("run")).mkdir()
    words = [sys.executable, "-m", "spanwright", command, MODEL, str(source), "-o", "output", *options]
    environment = os.environ | {"XDG_STATE_HOME": str(folder / "state")}
    peaks, start = {"parent": 0.0, "worker": 0.0}, time.perf_counter()
    with psutil.Popen(words, env=environment, cwd=folder) as parent:
        while not _has_ended(parent):
            with suppress(psutil.Error):
                for process in (parent, *parent.children(recursive=True)):
                    role = "parent" if process is parent else "worker"
                    peaks[role] = max(peaks[role], process.memory_info().rss / 1e6)
    seconds = time.perf_counter() - start
    if parent.returncode not in (0, 1) or not (output := folder / "output").exists():  # 1: a document failed.
        sys.exit(f"{' '.join(words)} failed.")
    digest = hashlib.sha256()
    for path in sorted(output.glob("[!.]*")) if output.is_dir() else [output]:
        digest.update(path.read_bytes())
    shutil.rmtree(folder)
    return Run(seconds, peaks["parent"], peaks["worker"], digest.hexdigest())


def _has_ended(process: psutil.Popen) -> bool:
    try:
        process.wait(_LOOK_EVERY)
    except psutil.TimeoutExpired:
        return False
    return True


def rate_in_this_process(command: str, texts: list[str], folder: Path) -> float:
    """Measure the library's characters a second, which compiles too and tells how long an input to make."""
    model = spanwright.load(MODEL)
    os.environ["XDG_STATE_HOME"] = str(folder / "state")
    for name, sample in (("warm", texts[:5]), ("timed", texts[: 200 if command == "redact" else None])):
        source, start = save(sample, folder / name, "jsonl"), time.perf_counter()
        if command == "redact":
            spanwright.redact(model, source, folder / "output")
        else:
            deque(model.pipe(sample), maxlen=0)
    return sum(map(len, sample)) / (time.perf_counter() - start)


def main(options: argparse.Namespace, folder: Path) -> None:
    command, texts = options.command, [each.text for each in spanwright.read_documents(RAW)]
    Random(0).shuffle(texts)
    length = sum(map(len, texts)) / len(texts)
    own_rate = rate_in_this_process(command, texts, folder)
    tenth = max(round(options.seconds * own_rate / length / 10), 1)
    sets = [list(islice(cycle(texts), count)) for count in (tenth, 10 * tenth)]
    sources = [save(each, folder / str(len(each)), options.input) for each in sets]
    few, many = (sum(map(len, each)) for each in sets)
    more = ("--report", "report.html", "--table", "table.csv") if options.report else ()
    runs = {way: [run(command, each, *words, *more) for each in sources] for way, words in WAYS.items()}
    if len({(short.output, long.output) for short, long in runs.values()}) > 1:
        sys.exit("The outputs differ.")

    print(
        f"{tenth:,} and {10 * tenth:,} judgments as {options.input}, of {length:,.0f} characters on average."
    )
    if command == "tag":
        print(f"`model.pipe` does {own_rate:,.0f} characters a second.")
    speed, memory, above = [], [], None
    for way, (short, long) in runs.items():
        rate, name = (many - few) / (long.seconds - short.seconds), f"`{command}{way}`"
        ratios = [f"{rate / above[0]:.2f}", f"{above[1] / long.seconds:.2f}"] if above else ["", ""]
        start, hours = short.seconds - few / rate, JUDGMENTS * length / rate / 3600
        speed.append([name, f"{rate:,.0f}", ratios[0], start, long.seconds, ratios[1], round(hours)])
        workers = f"{short.worker:.0f} and {long.worker:.0f}" if way else ""
        memory.append([name, f"{short.parent:.0f} and {long.parent:.0f}", workers])
        above = rate, long.seconds
    header = ["", "characters a second", "times the row above", "start, s", "whole run, s", "times as fast"]
    print()
    print_table([*header, "machine-hours for 100 million judgments"], speed)
    print_table(["", "parent, MB", "largest worker, MB"], memory)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", nargs="?", choices=["redact", "tag"], default="redact")
    parser.add_argument("--input", choices=["jsonl", "csv", "parquet", "files"], default="jsonl")
    parser.add_argument("--report", action="store_true", help="redact with a report and a table")
    parser.add_argument("--seconds", type=float, default=40, help="that one job is to take")
    with tempfile.TemporaryDirectory() as temporary:
        main(parser.parse_args(), Path(temporary))

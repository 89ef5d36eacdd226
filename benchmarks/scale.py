"""The tag command beside model.pipe, two jobs beside one, Ray beside two jobs, and memory.

    python benchmarks/scale.py [speed] [ray] [memory]

Each part is kept in benchmarks/.runs/scale; delete its file to measure it again. It wants two idle cores, and
Ray's part about 6 GB in the temporary folder.
"""

import argparse
import gzip
import json
import os
import shutil
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
from tasks import RUNS, ZH, print_table

import spanwright

MODEL = "zh-judgments"
RAW = [ZH / "raw-1000.jsonl.gz", ZH / "raw-more.jsonl.gz"]
JUDGMENTS = 100_000_000


class Bench:
    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self.folder, self.options = folder, options
        self.lines = [line for path in RAW for line in gzip.decompress(path.read_bytes()).splitlines(True)]
        self.texts = [each.text for each in spanwright.read_documents(RAW)]
        self.characters = sum(map(len, self.texts))
        self.model = spanwright.load(MODEL)
        deque(self.model.pipe(self.texts[:50]), maxlen=0)  # Compiles, if that is still to do.

    def file(self, copies: int, lines: int | None = None) -> Path:
        path = self.folder / f"{copies}x{lines}.jsonl"
        if not path.exists():
            path.write_bytes(b"".join(self.lines[:lines]) * copies)
        return path

    def run(self, command: str, *arguments: object, look_every: float = 0.25) -> dict[str, float]:
        """Seconds from a cold process to a whole output, and the peak memory of parent and worker."""
        output, peaks = self.folder / "output", {"parent": 0.0, "worker": 0.0}
        words = [sys.executable, "-m", "spanwright", command, MODEL, *map(str, arguments), "-o", str(output)]
        environment = os.environ | {"XDG_STATE_HOME": str(self.folder / "state")}
        start = time.perf_counter()
        with psutil.Popen(words, env=environment) as parent:
            while not _has_ended(parent, look_every):
                with suppress(psutil.Error):
                    for process in (parent, *parent.children(recursive=True)):
                        role = "parent" if process is parent else "worker"
                        peaks[role] = max(peaks[role], process.memory_info().rss / 1e6)
        seconds = time.perf_counter() - start
        if parent.returncode:
            sys.exit(f"{' '.join(words)} failed.")
        shutil.rmtree(output) if output.is_dir() else output.unlink()
        return {"seconds": seconds, **peaks}

    def speed(self) -> dict[str, float]:
        """Characters a second. In turns, so that all three meet the same state of the machine."""
        copies, turns = self.options.copies, []
        for _ in range(self.options.turns):
            start = time.perf_counter()
            deque(self.model.pipe(self.texts * 2), maxlen=0)
            pipe = 2 * self.characters / (time.perf_counter() - start)
            runs = (self.run("tag", self.file(copies), "--jobs", jobs, look_every=600) for jobs in (1, 2))
            turns.append([pipe, *(copies * self.characters / run["seconds"] for run in runs)])
        rates = dict(zip(("pipe", "one", "two"), map(median, zip(*turns, strict=True)), strict=True))
        return rates | {"length": self.characters / len(self.texts), "characters": copies * self.characters}

    def ray(self) -> dict[str, float]:
        """One file is named many times. Two jobs get a shorter run, which gives the length of Ray's."""
        path, characters = self.file(self.options.copies), self.options.copies * self.characters
        two = 3 * characters / self.run("tag", *[path] * 3, "--jobs", 2, look_every=600)["seconds"]
        times = max(round(0.85 * self.options.ray_seconds * two / characters), 1)
        run = self.run("tag", *[path] * times, "--ray", "local", "--jobs", 2, look_every=2)
        return run | {"two": two, "ray": times * characters / run["seconds"]}

    def memory(self) -> dict[str, list[dict[str, float]]]:
        sizes = {"tag": len(self.lines), "redact": 200}
        return {
            f"{command}, {lines:,} and {10 * lines:,} judgments": [
                self.run(command, self._distinct(count), "--jobs", 2) for count in (lines, 10 * lines)
            ]
            for command, lines in sizes.items()
        }

    def _distinct(self, count: int) -> Path:
        """As many different judgments as there are, since redaction's memory could grow with the names."""
        return self.file(max(count // len(self.lines), 1), min(count, len(self.lines)))


def _has_ended(process: psutil.Popen, seconds: float) -> bool:
    try:
        process.wait(seconds)
    except psutil.TimeoutExpired:
        return False
    return True


def show_speed(rates: dict[str, float]) -> None:
    def row(name: str, key: str, ratio: str) -> list[str]:
        return [name, f"{rates[key]:,.0f}", ratio, f"{JUDGMENTS * rates['length'] / rates[key] / 3600:.1f}"]

    print(f"{rates['characters']:,} characters; a judgment has {rates['length']:,.0f} on average.\n")
    rows = [
        row("`model.pipe`", "pipe", ""),
        row("`tag`", "one", f"{rates['one'] / rates['pipe']:.0%} of `model.pipe`"),
        row("`tag --jobs 2`", "two", f"{rates['two'] / rates['one']:.2f} times one job"),
    ]
    print_table(["", "characters a second", "ratio", "machine-hours for 100 million judgments"], rows)


def show_ray(run: dict[str, float]) -> None:
    header = ["`--ray local`, seconds", "characters a second", "`--jobs 2`", "ratio", "largest worker, MB"]
    rates = (f"{run[key]:,.0f}" for key in ("ray", "two"))
    print_table(
        header, [[round(run["seconds"]), *rates, f"{run['ray'] / run['two']:.0%}", round(run["worker"])]]
    )


def show_memory(runs: dict[str, list[dict[str, float]]]) -> None:
    rows = [
        [name, *(" and ".join(f"{run[role]:.0f}" for run in both) for role in ("parent", "worker"))]
        for name, both in runs.items()
    ]
    print_table(["`--jobs 2`", "parent, MB", "largest worker, MB"], rows)


PARTS = {"speed": show_speed, "ray": show_ray, "memory": show_memory}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all if left out")
    parser.add_argument("--copies", type=int, default=8, help="of the 3,575 raw judgments, in the large file")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--ray-seconds", type=int, default=300)
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    for part in options.parts or PARTS:
        kept = RUNS / "scale" / f"{part}.json"
        if not kept.exists():
            with tempfile.TemporaryDirectory() as folder:
                figures = getattr(Bench(Path(folder), options), part)()
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps(figures))
        PARTS[part](json.loads(kept.read_text()))

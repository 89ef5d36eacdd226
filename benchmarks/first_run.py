"""The first `redact` after installing, which compiles, beside later ones. Times are the processor's.

python benchmarks/first_run.py [MODEL FILE]
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = "zh-judgments", Path(__file__).parents[1] / "examples" / "judgment.txt"


def redact(folder: str, output: str) -> tuple[float, float]:
    """Seconds and peak megabytes of one run, whose compiled code is kept in ``folder`` alone."""
    places = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "XDG_STATE_HOME"), folder)
    command = [
        sys.executable,
        "-m",
        "spanwright",
        "redact",
        *(sys.argv[1:] or EXAMPLE),
        "-o",
        f"{folder}/{output}",
    ]
    _, status, usage = os.wait4(subprocess.Popen(command, env=os.environ | places).pid, 0)
    if status:
        sys.exit("redact failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        first, first_peak = redact(folder, "first")
        later, later_peak = map(
            statistics.median, zip(*(redact(folder, each) for each in "abc"), strict=True)
        )
    print(f"First {first:.1f} s and {first_peak:.0f} MB; later {later:.1f} s and {later_peak:.0f} MB.")
    print(f"The first takes {first / later:.1f} times as long.")


if __name__ == "__main__":
    main()

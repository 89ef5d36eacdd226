"""How long the desk takes to show its first document, and each next one, with 2,000 in the queue.

    python benchmarks/desk.py [--documents N] [--quick]

It starts the command on real judgments and drives Chromium. The first time runs from the start of the
process until the text is on the screen; the others from the key until the next text is.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import spanwright

DATA = Path(os.environ["SPANWRIGHT_DATA"])
# Presses a key when the page takes decisions, and gives the milliseconds until another document is drawn.
TIME_KEY = """async key => {
  const frame = () => new Promise(requestAnimationFrame);
  while (document.querySelector("[aria-busy=true], [aria-disabled=true]")) await frame();
  const name = document.querySelector("#document-id"), before = name.textContent, start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, code: key, bubbles: true }));
  while (name.textContent === before) await frame();
  await frame();
  return performance.now() - start;
}"""


def time_keys(page: Page, when: str) -> None:
    for action, key in (("next", "n"), ("approve, and next", "Enter")):
        times = sorted(page.evaluate(TIME_KEY, key) for _ in range(15))
        print(
            f"{action:18}{when:22}median {statistics.median(times):.0f} ms, longest {times[-1]:.0f} ms",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--documents", type=int, default=2000)
    parser.add_argument("--quick", action="store_true", help="stop before all documents have been read")
    arguments = parser.parse_args()
    count = arguments.documents
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        inputs = Path(folder, "in")
        inputs.mkdir()
        judgments = spanwright.read_documents(sorted((DATA / "zh-judgments").glob("raw-more*")))
        for number, document in enumerate(islice(judgments, count)):
            (inputs / f"{number:04}.txt").write_text(document.text, "utf-8")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.add_init_script("localStorage.setItem('clerk', 'benchmark')")
        places = [inputs, "-o", Path(folder, "out"), "--database", Path(folder, "desk.sqlite"), "--port", "0"]
        start = time.perf_counter()
        command = [sys.executable, "-m", "spanwright", "desk", "zh-judgments", *places]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                page.goto(server.stdout.readline().strip())
                page.wait_for_selector("#text:not(:empty)", timeout=300_000)
                print(f"first of {count:,} documents: {time.perf_counter() - start:.1f} s", flush=True)
                time_keys(page, "while it reads")
                if not arguments.quick:
                    page.wait_for_selector("#status:empty", state="attached", timeout=3_000_000)
                    print(f"all read and in order: {time.perf_counter() - start:.0f} s")
                    time_keys(page, "when all are read")
                print(f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()

"""How long the review page keeps its user waiting, from a key to the painted document, in Chromium.

    python benchmarks/review_speed.py [MODEL]

The project has the zh-judgments recipe, a model, and a pool of 10,000 judgments, each the head of one real
judgment and the tail of another.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from spanwright import Document, read_documents, write_documents

POOL, LONG, ACCEPTED = 10_000, 50_000, 100
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Milliseconds from Enter until the next document has been painted, and for a request that does no work.
TIME_ENTER = """async () => {
  const sheet = document.querySelector("#label");
  while (sheet.querySelector("[aria-disabled=true]")) await new Promise(done => setTimeout(done, 20));
  const started = performance.now();
  sheet.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", code: "Enter", bubbles: true}));
  await new Promise(done => new MutationObserver(done).observe(sheet, {attributeFilter: ["aria-busy"]}));
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  const painted = performance.now();
  await fetch("static/icon.svg");
  return [painted - started, performance.now() - painted];
}"""


def measure(browser, model, texts, count, title):
    with tempfile.TemporaryDirectory() as folder:
        write_documents((Document(text, id=n) for n, text in enumerate(texts)), Path(folder, "raw.jsonl"))
        Path(folder, "spanwright.toml").write_text('recipe = "zh-judgments"\n[data]\nraw = ["raw.jsonl"]\n')
        command = [sys.executable, "-m", "spanwright", "review", folder, "--port", "0", "--no-auto-retrain"]
        with subprocess.Popen([*command, "--model", model], stdout=subprocess.PIPE, text=True) as server:
            try:
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                page.goto(server.stdout.readline())
                page.wait_for_selector("#text mark")
                waits, idle = np.array([page.evaluate(TIME_ENTER) for _ in range(count)]).T
                page.close()
            finally:
                server.terminate()
    median = np.median(waits)
    print(
        f"{title}: median {median:.0f} ms, slowest of {count} {waits.max():.0f} ms; "
        f"the median is {median / np.median(idle):.0f} times a request for a small file"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", default="zh-judgments")
    model = parser.parse_args().model
    raw = Path(os.environ["SPANWRIGHT_DATA"]) / "zh-judgments" / "raw-more.jsonl.gz"
    texts, chance = [each.text for each in read_documents(raw)], random.Random(0)
    pairs = (chance.sample(texts, 2) for _ in range(POOL))
    pool = [head[: len(head) // 2] + tail[len(tail) // 2 :] for head, tail in pairs]
    long = ["\n".join(chance.sample(texts, 100))[:LONG] for _ in range(11)]
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=FLAGS, chromium_sandbox=not is_root
        )
        measure(browser, model, pool, ACCEPTED, f"Save, and open the next of {POOL:,}")
        measure(browser, model, long, len(long) - 1, f"Save, and open {LONG:,} characters")


if __name__ == "__main__":
    main()

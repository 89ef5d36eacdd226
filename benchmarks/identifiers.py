"""How many invented identifiers are gone, after they were put into real judgments.

    python benchmarks/identifiers.py                    # unlabelled judgments, with the strict policy
    python benchmarks/identifiers.py --seed 2 --errors

Each identifier is put after a sentence's end, with its cue before it, after it or nowhere. Some are
full-width, padded or broken over two lines. Amounts, dates and citations are put in too, and must stay.
"""

import argparse
import os
import random
import re
import tomllib
from collections import Counter
from itertools import islice
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple

import spanwright
from spanwright.apps.redaction import Redactor

DATA = Path(os.environ["SPANWRIGHT_DATA"])
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
# In a shape, each of these signs stands for one of its characters.
SIGNS = {
    "#": digits,
    "%": "23456789",
    "^": ascii_uppercase,
    "~": ascii_lowercase,
    "?": "ABCDEFGHJKLMNPRSTVWXYZ" + digits,
}
PER_DOCUMENT = 12


class Kind(NamedTuple):
    cues: list[str]
    shapes: list[str]
    needs_cue: bool = False


CASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
KINDS = {name: Kind(**kind) for name, kind in CASES["kinds"].items()}


def invent(shape: str, rng: random.Random) -> str:
    born = f"{rng.randint(1950, 2005)}{rng.randint(1, 12):02}{rng.randint(1, 28):02}"
    return "".join(rng.choice(SIGNS.get(sign, sign)) for sign in shape.replace("<born>", born))


def sentence(kind: Kind, rng: random.Random) -> tuple[str, str, str]:
    """An identifier, with the words before and after it."""
    frame = rng.choice(CASES["cued"] + ([] if kind.needs_cue else CASES["uncued"]))
    before, after = frame.replace("{cue}", rng.choice(kind.cues)).split("{}")
    value, layout = invent(rng.choice(kind.shapes), rng), rng.random()
    if layout < 0.1:
        value = value.translate(FULL_WIDTH)
    elif layout < 0.2:
        before, after = before + " ", " " + after
    elif layout < 0.25 and " " not in value:
        cut = rng.randrange(1, len(value))
        before, value = "经本院审查并向有关单位核实上述情况，" + before, f"{value[:cut]}\n{value[cut:]}"
    return before, value, after


def score(redactor: Redactor, text: str, rng: random.Random, show_errors: bool) -> Counter[tuple[str, bool]]:
    """Count each kind, as handled rightly or not. An identifier is gone if all its letters and digits are."""
    ends = [match.end() for match in re.finditer("。", text)]
    written, done, places = "", 0, []
    for end in sorted(rng.sample(ends, min(PER_DOCUMENT, len(ends)))):
        name = rng.choice([*KINDS, "", "", ""])
        before, value, after = (
            sentence(KINDS[name], rng) if name else ("", invent(rng.choice(CASES["must_stay"]), rng), "")
        )
        written += text[done:end] + before
        places.append((name, len(written), len(written) + len(value)))
        written, done = written + value + after, end
    written += text[done:]
    masks = redactor.redact(written).masks
    masked = {place for mask in masks for place in range(mask.start, mask.end)}
    counts = Counter[tuple[str, bool]]()
    for name, start, end in places:
        signs = {place for place in range(start, end) if written[place].isalnum()}
        is_right = signs <= masked if name else not any(written[place].isdigit() for place in signs & masked)
        counts[name, is_right] += 1
        if show_errors and not is_right:
            shown = "".join("■" if place in masked else written[place] for place in range(start, end))
            print(name or "must stay", repr(written[max(start - 10, 0) : end + 8]), repr(shown))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--documents", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--policy", default="strict")
    parser.add_argument("--errors", action="store_true", help="print each error")
    arguments = parser.parse_args()
    redactor, rng = Redactor(spanwright.load("zh-judgments"), arguments.policy), random.Random(arguments.seed)
    documents = spanwright.read_documents(DATA / "zh-judgments" / "raw-1000.jsonl.gz")
    counts = Counter[tuple[str, bool]]()
    for document in islice(documents, arguments.documents):
        counts += score(redactor, document.text, rng, arguments.errors)
    rows = {name: [name] for name in KINDS} | {
        "all identifiers gone": list(KINDS),
        "other numbers that stay": [""],
    }
    for label, names in rows.items():
        right, wrong = (sum(counts[name, is_right] for name in names) for is_right in (True, False))
        print(f"{label:30}{right / max(right + wrong, 1):8.2%} ({right:,} of {right + wrong:,})")


if __name__ == "__main__":
    main()

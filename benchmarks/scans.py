"""How many mentions can still be read in judgments that were printed, scanned and redacted as PDFs.

    python benchmarks/scans.py FOLDER                          # the first 20 test judgments
    python benchmarks/scans.py FOLDER --file dev --count 3 --errors

FOLDER gets the scans, the results and a cache of OCR, so a second run reads no page again. It needs the extra
[ocr], poppler and the font Noto Serif CJK. The shipped model was trained on the dev files.

A mention is readable if any of its characters looks the same, pixel for pixel, in poppler's picture of the
result; its first, which the policy keeps as a surname, counts only if it stands alone. The result is also
searched for each whole name, in poppler's text and by OCR.
"""

import argparse
import hashlib
import io
import json
import random
import subprocess
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from redaction import DATA, MASKED_BY_THE_COURT

import spanwright
from spanwright.apps.redaction import Redactor, redact_files
from spanwright.formats import ocr

FONT = "/usr/share/fonts/opentype/noto/NotoSerifCJK-Regular.ttc"
PAGE, MARGIN, EM, LEADING = (1654, 2339), 200, 33, 55  # A4 and 12 points, at 200 dpi.
STAYS = 0.7  # On dev pages, characters that stay correlate above 0.9 and replaced ones below 0.6.


def cache_ocr(folder: Path) -> None:
    recognise = ocr.recognise

    def cached(pixels):
        path = folder / hashlib.sha256(pixels.tobytes()).hexdigest()
        if not path.exists():
            path.write_text(json.dumps(recognise(pixels)))
        return [ocr.TextLine(*line) for line in json.loads(path.read_text())]

    folder.mkdir(parents=True, exist_ok=True)
    ocr.recognise = cached


def print_and_scan(text: str, seed: int) -> tuple[list[Image.Image], list[np.ndarray]]:
    """The pages, and for each the offset of the character that each pixel belongs to, or -1."""
    font, chance = ImageFont.truetype(FONT, EM, index=2), random.Random(seed)
    sheets, x, y = [], MARGIN, PAGE[1]
    for offset, character in enumerate(text):
        width = 0 if character == "\n" else font.getlength(character)
        if character == "\n" or x + width > PAGE[0] - MARGIN:
            x, y = MARGIN + 2 * EM * (character == "\n"), y + LEADING
        if y > PAGE[1] - MARGIN - EM:
            sheets.append((Image.new("L", PAGE, 240), Image.new("I", PAGE, -1)))
            y = MARGIN
            ImageDraw.Draw(sheets[-1][0]).text((PAGE[0] / 2, PAGE[1] - 130), str(len(sheets)), 25, font)
        if not character.isspace():
            ImageDraw.Draw(sheets[-1][0]).text((x, y), character, 25, font)
            ImageDraw.Draw(sheets[-1][1]).rectangle((x + 1, y, x + width - 2, y + LEADING - 1), offset)
        x += width
    pages, owners = [], []
    for sheet, owner in sheets:
        skew = chance.choice((-1, 1)) * chance.uniform(0.3, 1.5)
        turned = sheet.rotate(skew, Image.Resampling.BICUBIC, fillcolor=240).filter(
            ImageFilter.GaussianBlur(0.6)
        )
        noise = np.random.default_rng(chance.getrandbits(32)).normal(0, 6, PAGE[::-1])
        pages.append(Image.fromarray((np.asarray(turned) + noise).clip(0, 255).astype(np.uint8)))
        owners.append(np.asarray(owner.rotate(skew, fillcolor=-1)))
    return pages, owners


def ink_kept(pages, owners, results, length: int) -> np.ndarray:
    """For each character, the correlation of its pixels before and after."""
    sums = np.zeros((6, length))
    for page, owner, result in zip(pages, owners, results, strict=True):
        # Blurred, since a viewer may place the picture a pixel off.
        x, y = (
            np.asarray(each.convert("L").filter(ImageFilter.GaussianBlur(1)))[owner >= 0].astype(float)
            for each in (page, result)
        )
        sums += [np.bincount(owner[owner >= 0], each, length) for each in (None, x, y, x * x, y * y, x * y)]
    n, x, y, xx, yy, xy = sums
    return (n * xy - x * y) / np.sqrt(np.maximum((n * xx - x * x) * (n * yy - y * y), 1))


def score(redactor: Redactor, document, seed: int, folder: Path, show_errors: bool) -> Counter[str]:
    text, counts = document.text, Counter(documents=1)
    pages, owners = print_and_scan(text, seed)
    scan, result = folder / f"scan-{seed}.pdf", folder / f"result-{seed}.pdf"
    pages[0].save(scan, save_all=True, append_images=pages[1:], resolution=200, quality=60)
    start = time.process_time()
    summary = redact_files(redactor, scan, result)
    counts.update(pages=len(pages), seconds=time.process_time() - start)
    if not summary.results[0].documents:
        return counts + Counter(withheld=1)
    results = []
    for number in map(str, range(1, len(pages) + 1)):
        size = ["-scale-to-x", str(PAGE[0]), "-scale-to-y", str(PAGE[1])]
        picture = subprocess.check_output(["pdftoppm", "-f", number, "-l", number, *size, result])
        results.append(Image.open(io.BytesIO(picture)))
    stays = ink_kept(pages, owners, results, len(text)) > STAYS
    readings = {
        "poppler": subprocess.check_output(["pdftotext", "-raw", result, "-"], text=True),
        "OCR": "".join(line.text for each in results for line in ocr.recognise(np.asarray(each))),
    }
    as_text = {place for mask in redactor.redact(text).masks for place in range(mask.start, mask.end)}
    names = Counter[str]()
    for span in document.spans:
        if span.label == "PERSON" and span.role != "court" and not MASKED_BY_THE_COURT.search(span.text):
            letters = [place for place in range(span.start, span.end) if not text[place].isspace()]
            is_readable = stays[letters[1:] or letters].any()
            counts.update(mentions=1, readable=int(is_readable), as_text=int(not as_text.issuperset(letters)))
            names["".join(span.text.split())] += len(letters) > 1
            if is_readable and show_errors:
                print("readable", seed, repr(text[max(span.start - 10, 0) : span.end + 10]), span.text)
    for reader, reading in readings.items():
        closed = "".join(reading.split())
        counts[reader] = sum(min(closed.count(name), mentions) for name, mentions in names.items())
    others = [place for place, each in enumerate(text) if each.isalnum() and place not in as_text]
    lost = [place for place in others if not stays[place]]
    if show_errors:
        print("lost", seed, [text[max(place - 3, 0) : place] + f"[{text[place]}]" for place in lost[:30]])
    return counts + Counter(others=len(others), lost=len(lost))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--file", default="test")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--errors", action="store_true", help="print each error; not for the test files")
    arguments = parser.parse_args()
    if arguments.errors and arguments.file.startswith("test"):
        parser.error("the test files are only scored")
    cache_ocr(arguments.folder / "ocr")
    redactor, total = Redactor(spanwright.load("zh-judgments")), Counter[str]()
    documents = spanwright.read_documents(DATA / "zh-judgments" / f"{arguments.file}.jsonl")
    for seed, document in enumerate(islice(documents, arguments.count)):
        total += score(redactor, document, seed, arguments.folder, arguments.errors)
    print(f"{total['documents']} documents, {total['pages']} pages, {total['withheld']} withheld or failed")
    print(
        f"{total['seconds'] / total['pages']:.1f} processor seconds a page, with any OCR that was not cached"
    )
    for label, part, whole in (
        ("mentions readable on the page", "readable", "mentions"),
        ("  whole names in poppler's text", "poppler", "mentions"),
        ("  whole names by OCR", "OCR", "mentions"),
        ("  readable if redacted as text", "as_text", "mentions"),
        ("other characters lost", "lost", "others"),
    ):
        print(f"{label:34}{total[part] / total[whole]:.2%} ({total[part]:,} of {total[whole]:,})")


if __name__ == "__main__":
    main()

"""Finds and reads the lines of writing in a picture, with RapidOCR."""

import hashlib
import math
import os
from collections import OrderedDict
from functools import cache
from importlib.resources import files
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spanwright.errors import InputError, require_extra

Point = tuple[float, float]  # In pixels, with y downward.

_REMEMBERED_PAGES = 256
# Lines are found in a smaller copy, which is several times faster, and are read at full size.
_DETECTION_SIDE, _FOR_SMALL_PRINT = 1280, 2400
_INK, _BORDER = 200, 40  # Of 255, and in pixels.
_SMALL_PRINT = 14  # The height of a line in that copy, in pixels.


class TextLine(NamedTuple):
    text: str
    score: float
    corners: list[Point]  # Clockwise from the top left.
    centres: list[Point]  # Of each character but white space.


_remembered: OrderedDict[bytes, list[TextLine]] = OrderedDict()


def require(needed_by: str) -> None:
    """Raise InputError, with the install command, unless OCR is installed."""
    require_extra("ocr", needed_by, "rapidocr", "onnxruntime", error=InputError)


def recognise(pixels: NDArray[np.uint8]) -> list[TextLine]:
    """Read an upright RGB picture on white. Recent ones are remembered, since a file is often read again."""
    key = hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).digest()
    if key not in _remembered:
        _remembered[key] = _read(pixels)
        if len(_remembered) > _REMEMBERED_PAGES:
            _remembered.popitem(last=False)
    return _remembered[key]


def _read(pixels: NDArray[np.uint8]) -> list[TextLine]:
    # Only the inked part is shown, since the detector overlooks a lone line on an empty page.
    rows, columns = np.nonzero((pixels < _INK).any(axis=2))
    if not len(rows):
        return []
    top, left = max(rows.min() - _BORDER, 0), max(columns.min() - _BORDER, 0)
    inked = pixels[top : rows.max() + _BORDER, left : columns.max() + _BORDER, ::-1].copy()  # It takes BGR.
    result = _engine(_DETECTION_SIDE)(inked)
    if (scale := _DETECTION_SIDE / max(inked.shape)) < 1 and _line_height(result) * scale < _SMALL_PRINT:
        result = _engine(_FOR_SMALL_PRINT)(inked)
    if not _line_height(result):
        return []

    def on_page(points: Any) -> list[Point]:
        return [(float(x + left), float(y + top)) for x, y in points]

    return [
        TextLine(text.strip(), float(score), on_page(box), on_page(np.mean([each[2] for each in letters], 1)))
        for text, score, box, letters in zip(
            result.txts, result.scores, result.boxes, result.word_results, strict=True
        )
    ]


def _line_height(result: Any) -> float:
    return median(math.dist(*box[1:3]) for box in result.boxes) if getattr(result, "txts", None) else 0


@cache
def _engine(side: int) -> Any:
    from rapidocr import RapidOCR

    models = files("rapidocr") / "models"
    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.use_cls": False,  # It turns single lines over, whose characters then lie in reverse.
            "Global.text_score": 0.0,
            "Global.use_preprocess_img": False,  # It would shrink the page for reading too.
            "Global.return_word_box": True,
            "Global.return_single_char_box": True,
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Det.limit_type": "max",
            "Det.limit_side_len": side,
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Rec.rec_batch_num": 1,  # A batch is padded to its longest line.
            "EngineConfig.onnxruntime.intra_op_num_threads": int(os.environ.get("OMP_NUM_THREADS") or -1),
        }
    )

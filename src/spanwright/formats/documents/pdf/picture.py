"""What a page looks like: which characters can be seen on it, and whether it is a scan.

The page is drawn without its text, so the answers do not depend on the fonts that this machine has.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray
from PIL import Image, ImageDraw

raw = pdfium.raw
Boxes = NDArray[np.float64]  # A row each: left, bottom, right, top.
BoolArray = NDArray[np.bool_]
Pixels = NDArray[np.uint8]

WHITE, BLACK, CLEAR = (255, 255, 255, 255), (0, 0, 0, 255), (0, 0, 0, 0)
PRINT_SCALE = 199.99 / 72  # Pixels a point. Sizes round up, so a scan of 200 dpi keeps its own pixels.
_LARGEST_PAGE = 2000  # Points a side. A larger page is drawn as if it had this size.
_SAME_COLOUR, _DARK, _INK = 24, 70, 60  # Of 255.
_PROBES = np.array([(x, y) for x in (0.3, 0.5, 0.7) for y in (0.3, 0.5, 0.7)])  # Within a character's box.
_MOST_PROBES = 7
_STROKES_IN_A_LINE = 16


class Drawn(NamedTuple):
    """A text, path, image or shading. They are kept in the order in which they are painted."""

    object: Any
    box: tuple[float, float, float, float]


def drawn_on(page: Any, form: Any = None, matrix: Any = None) -> Iterator[Drawn]:
    for each in page.get_objects(max_depth=1, form=form):
        if each.type == raw.FPDF_PAGEOBJ_FORM:
            yield from drawn_on(page, each, each.get_matrix().multiply(matrix or pdfium.PdfMatrix()))
        else:
            yield Drawn(each, matrix.on_rect(*each.get_bounds()) if matrix else each.get_bounds())


class Renderer:
    """Draws a choice of a page's objects, unrotated, at so many pixels a point."""

    def __init__(self, page: Any, drawn: list[Drawn], scale: float) -> None:
        page.set_rotation(0)  # Pixels then lie as the boxes do.
        self.page, self.drawn, self.frame = page, drawn, page.get_bbox()
        self._scale = scale * min(1, _LARGEST_PAGE / max(page.get_size()))
        self._size = [math.ceil(side * self._scale) for side in page.get_size()]
        self._shown = set(range(len(drawn)))
        kinds = [each.object.type for each in drawn]
        self.graphics = [index for index, kind in enumerate(kinds) if kind != raw.FPDF_PAGEOBJ_TEXT]
        self.images = [index for index, kind in enumerate(kinds) if kind == raw.FPDF_PAGEOBJ_IMAGE]

    def show(self, shown: Iterable[int]) -> None:
        wanted = set(shown)
        for index in wanted ^ self._shown:
            raw.FPDFPageObj_SetIsActive(self.drawn[index].object, index in wanted)
        self._shown = wanted

    def render(
        self, shown: Iterable[int], paper: tuple[int, int, int, int], *, annotations: bool = True
    ) -> Pixels:
        self.show(shown)
        bitmap = self.page.render(
            self._scale,
            fill_color=paper,
            draw_annots=annotations,
            rev_byteorder=True,
            force_bitmap_format=raw.FPDFBitmap_BGRA,
        )
        return np.array(bitmap.to_numpy())

    def point_at(self, column: float, row: float, turns: int) -> tuple[float, float]:
        """Where a pixel lies on the page, in a picture that was given quarter turns anticlockwise."""
        width, height = self._size[::-1] if turns % 2 else self._size
        across, down = column / width, row / height
        for _ in range(turns):
            across, down = 1 - down, across
        left, bottom, right, top = self.frame
        return left + across * (right - left), top - down * (top - bottom)

    def mask(self, shapes: Iterable[list[tuple[float, float]]]) -> BoolArray:
        """Which pixels lie in any of some polygons on the page."""
        (left, bottom, right, top), (width, height) = self.frame, self._size
        across, down = width / (right - left), height / (top - bottom)
        draw = ImageDraw.Draw(image := Image.new("1", (width, height)))
        for shape in shapes:
            draw.polygon([((x - left) * across, (top - y) * down) for x, y in shape], fill=1)
        return np.array(image)


class Picture(Renderer):
    def __init__(self, page: Any, drawn: list[Drawn], annotations: list[tuple[float, ...]]) -> None:
        super().__init__(page, drawn, 1)
        self._annotations = annotations
        self._left, self._bottom, self._right, self._top = self.frame
        self._background = self.render(self.graphics, WHITE)[..., :3]

    def _at(self, x: Boxes, y: Boxes) -> tuple[NDArray[np.int_], NDArray[np.int_]]:
        """The row and the column of a point's pixel."""
        rows, columns = self._background.shape[:2]
        row = (self._top - y) * rows / (self._top - self._bottom)
        column = (x - self._left) * columns / (self._right - self._left)
        return row.clip(0, rows - 1).astype(int), column.clip(0, columns - 1).astype(int)

    def _probed(self, pixels: Pixels, boxes: Boxes) -> NDArray[np.int_]:
        points = boxes[:, None, :2] + _PROBES * (boxes[:, None, 2:] - boxes[:, None, :2])
        return pixels[self._at(points[..., 0], points[..., 1])][..., :3].astype(int)

    def _patches(self, pixels: NDArray[Any], boxes: Boxes) -> Iterator[NDArray[Any]]:
        corners = np.stack([*self._at(boxes[:, 0], boxes[:, 3]), *self._at(boxes[:, 2], boxes[:, 1])], axis=1)
        return (pixels[top : bottom + 1, left : right + 1] for top, left, bottom, right in corners.tolist())

    def off_page(self, boxes: Boxes) -> BoolArray:
        return ~inside(boxes, (self._left, self._bottom, self._right, self._top))

    def on_black(self, boxes: Boxes) -> BoolArray:
        is_dark = self._probed(self._background, boxes).max(axis=2) < _DARK
        return np.asarray(is_dark.sum(axis=1) >= _MOST_PROBES)

    def blend_in(self, boxes: Boxes, colours: NDArray[np.int_]) -> BoolArray:
        """Which characters have the colour of what lies behind them. A colour is red, green, blue, alpha."""
        behind = self._probed(self._background, boxes)
        contrast = abs(behind - colours[:, None, :3]).max(axis=2) * colours[:, None, 3] / 255
        # On black, a difference has to be much greater to be seen.
        least = np.where(behind.max(axis=2) < _DARK, 2 * _SAME_COLOUR, _SAME_COLOUR)
        return np.asarray((contrast < least).sum(axis=1) >= _MOST_PROBES)

    def covered(self, boxes: Boxes, layers: NDArray[np.int_], *, by_images: bool = True) -> BoolArray:
        """Which characters lie under something opaque. A layer is the index of a character's text object."""
        covers = [index for index in self.graphics if by_images or index not in self.images]
        lowest = np.full(len(boxes), -1)  # The first thing that is painted over each.
        for box in self._annotations:
            lowest[inside(boxes, box)] = len(self.drawn)
        for index in reversed(covers):
            lowest[inside(boxes, self.drawn[index].box) & (layers < index)] = index
        hidden = np.zeros(len(boxes), bool)
        for layer in np.unique(lowest[lowest >= 0]):
            under = boxes[lowest == layer]
            near = [
                index for index in covers if index >= layer and inside(under, self.drawn[index].box).any()
            ]
            # What looks the same on white paper as on black lets nothing through.
            on_white, on_black = (self._probed(self.render(near, paper), under) for paper in (WHITE, BLACK))
            is_opaque = abs(on_white - on_black).max(axis=2) < _SAME_COLOUR
            hidden[lowest == layer] = is_opaque.sum(axis=1) >= _MOST_PROBES
        return hidden

    def unpainted(self, boxes: Boxes) -> BoolArray:
        """Where the text leaves no ink: it is clipped, in a layer that is off, or its font is missing."""
        texts = set(range(len(self.drawn))).difference(self.graphics)
        ink = self.render(texts, CLEAR, annotations=False)[..., 3]
        sums = np.pad((ink > 0).cumsum(axis=0, dtype=np.int32).cumsum(axis=1), ((1, 0), (1, 0)))
        top, left = self._at(boxes[:, 0], boxes[:, 3])
        bottom, right = (each + 1 for each in self._at(boxes[:, 2], boxes[:, 1]))

        def is_bare(left: NDArray[np.int_], right: NDArray[np.int_]) -> BoolArray:
            return np.asarray(
                sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left] <= 0
            )

        bare = is_bare(left, right)
        # At the end of such a passage, the next character's ink reaches into the box.
        return bare | (is_bare(left + 1, right - 1) & (np.roll(bare, 1) | np.roll(bare, -1)))

    def on_writing(self, boxes: Boxes) -> BoolArray:
        """Which boxes lie on writing in a scan, and not on bare paper or a black bar."""
        grey = self._background.mean(axis=2)
        # OCR places a word well, and its characters only roughly.
        wider = boxes + (boxes[:, 3:] - boxes[:, 1:2]) * [-1, 0, 1, 0]
        has_ink = np.array([np.ptp(patch) > _INK for patch in self._patches(grey, wider)], bool)
        middles = boxes + (boxes[:, 2:] - boxes[:, :2])[:, [0, 1, 0, 1]] * [0.2, 0.25, -0.2, -0.25]
        is_bar = np.array([patch.max() < _DARK for patch in self._patches(grey, middles)], bool)
        in_image = self._in_images[self._at(*((boxes[:, :2] + boxes[:, 2:]).T / 2))]
        return np.asarray(has_ink & ~is_bar & in_image)

    @cached_property
    def _in_images(self) -> BoolArray:
        mask = np.zeros(self._background.shape[:2], bool)
        boxes = np.array([self.drawn[index].box for index in self.images]).reshape(-1, 4)
        for patch in self._patches(mask, boxes):
            patch[:] = True
        return mask

    @cached_property
    def image_share(self) -> float:
        """How much of the page is covered by images."""
        return float(self._in_images.mean())

    @cached_property
    def written_lines(self) -> int:
        """How many lines of writing the images and drawings seem to hold."""
        grey = self._background.max(axis=2)  # A red seal or a coloured logo is not writing.
        is_ink = grey < np.median(grey) - _INK
        is_written = (is_ink[:, 1:] & ~is_ink[:, :-1]).sum(axis=1) >= _STROKES_IN_A_LINE
        # Three rows together, so that the strokes of one line do not count as several.
        is_written = np.convolve(is_written, np.ones(3), "same") > 0
        return int((is_written[1:] & ~is_written[:-1]).sum())

    def backdrop(self) -> bytes:
        """A digest of the largest image, to know it again on another page."""
        largest = max(
            (self.drawn[index] for index in self.images),
            key=lambda each: (each.box[2] - each.box[0]) * (each.box[3] - each.box[1]),
        )
        return hashlib.sha256(largest.object.get_data()).digest()


def inside(boxes: Boxes, area: tuple[float, ...]) -> BoolArray:
    """Which boxes have their middle in an area."""
    x, y = (boxes[:, :2] + boxes[:, 2:]).T / 2
    return np.asarray((area[0] <= x) & (x <= area[2]) & (area[1] <= y) & (y <= area[3]))


def darkest(pixels: Pixels) -> Pixels:
    """Each pixel's darkest channel."""
    return np.minimum(np.minimum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])

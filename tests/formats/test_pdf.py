"""PDFs are read as they are seen: in order, without what is hidden, and never without a scanned page."""

import io
import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
import zxingcpp
from PIL import Image, ImageDraw
from reportlab.graphics.barcode.qr import QrCode
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from spanwright.formats import ReadOptions, ocr
from spanwright.formats.documents.pdf.text import read_characters
from spanwright.formats.editable import open_editable
from spanwright.io.files import InputFile

registerFont(UnicodeCIDFont("STSong-Light"))

WIDTH, HEIGHT = 595, 842
PROSE = "经审理查明，双方于当年三月订立合同，约定由卖方按期交货，买方收货以后付清全部货款，"
SECRET = (108, 696, 48, 16)  # Where 乙型肝炎 stands in `diagnosis`.


def write(canvas, x, y, text, size=12):
    canvas.setFont("Helvetica" if text.isascii() else "STSong-Light", size)
    canvas.drawString(x, y, text)


def rows(*lines, x=72, y=740):
    def draw(canvas):
        for row, line in enumerate(lines):
            write(canvas, x, y - 18 * row, line)

    return draw


def wrapped(text, length=37):
    return [text[start : start + length] for start in range(0, len(text), length)]


def pdf(*pages):
    """Each page is a list of functions that draw on it."""
    canvas = Canvas(output := io.BytesIO(), (WIDTH, HEIGHT))
    for steps in pages:
        for step in steps:
            canvas.saveState()
            step(canvas)
            canvas.restoreState()
        canvas.showPage()
    canvas.save()
    return output.getvalue()


@pytest.fixture
def text_of(read_saved):
    def text_of(*pages):
        result = read_saved("a.pdf", pdf(*pages))
        assert not result.errors
        return result.texts[0]

    return text_of


def at(x, y, text, size=12):
    return lambda canvas: write(canvas, x, y, text, size)


def box(colour, area=SECRET, alpha=1, blend="Normal"):
    def draw(canvas):
        canvas.setFillColorRGB(*colour, alpha)
        canvas.setBlendMode(blend)
        canvas.rect(*area, stroke=0, fill=1)

    return draw


def image(picture, area=(0, 0, WIDTH, HEIGHT)):
    return lambda canvas: canvas.drawImage(ImageReader(picture), *area, mask="auto")


def scan(lines=30):
    picture = Image.new("L", (WIDTH, HEIGHT), 245)
    for row in range(lines):
        ImageDraw.Draw(picture).text((72, 92 + 18 * row), "The witness was heard in open court " * 2, 20)
    return picture


def watermark(canvas):
    canvas.rotate(40)
    canvas.setFillGray(0.7)
    write(canvas, 350, 100, "仅供内部使用", 40)


FURNITURE = {
    "header": lambda page: [at(200, 800, "云溪市人民法院民事判决书")],
    "header close above": lambda page: [at(72, 758, "云溪市人民法院")],
    "header of two lines": lambda page: [at(72, 810, "云溪市人民法院"), at(72, 796, f"判决书 第{page}页")],
    "header after page 1": lambda page: [at(72, 800, "云溪市人民法院", 9)] * (page > 1),
    "header by turns": lambda page: [at(72, 800, ["云溪市人民法院", "民事判决书"][page % 2])],
    "footer": lambda page: [at(72, 40, f"Case 2031-118, sheet {page} of 2", 8)],
    "number": lambda page: [at(290, 40, str(page))],
    "shifted number": lambda page: [at(72, 40, str(page + 116))],
    "number in dashes": lambda page: [at(280, 40, f"— {page + 4} —")],
    "number in words": lambda page: [at(260, 800, f"第{'一二'[page - 1]}页")],
    "number and total": lambda page: [at(260, 40, f"第 {page} 页，共 2 页")],
    "footnote": lambda page: [at(72, 130, "①见卷宗第三册。", 8)] * (page == 1),
    "watermark": lambda page: [watermark],
}


@pytest.mark.parametrize(
    ("end", "start", "drawn_first"), [("被告霍景", "行称，", True), ("电话139123", "45678，", False)]
)
@pytest.mark.parametrize("kind", FURNITURE)
def test_nothing_comes_between_two_pages(text_of, kind, end, start, drawn_first):
    first = [*wrapped((PROSE * 9)[: 37 * 7]), PROSE[: 33 if end[-1] == "景" else 32] + end]
    second = [*wrapped(start + PROSE * 3 + "本案现已审理终结。")]
    pages = [[rows(*lines), *FURNITURE[kind](page)] for page, lines in enumerate([first, second], 1)]
    text = text_of(*(steps[::-1] if drawn_first else steps for steps in pages))
    assert end + start in text, text[text.find(end) :][:40]
    assert "".join(first + second) in text.replace("\n", "")


def test_a_running_header_is_kept_once_and_page_numbers_are_not(text_of):
    bodies = ["Cover", "One.", "Two.", "Three."]
    pages = [[at(72, 700, body), at(290, 40, f"- {page} -")] for page, body in enumerate(bodies)]
    for page in (1, 2, 3):
        pages[page].append(at(72, 800, f"Case 118, sheet {page}"))
    assert text_of(*pages) == "Cover\nOne.\nTwo.\nThree.\nCase 118, sheet 1"


@pytest.mark.parametrize("rest", ["5678", "5678。"])
def test_the_end_of_a_number_is_no_page_number_or_header(text_of, rest):
    second = [at(72, 740, rest), rows("本院认为，合同有效。", "判决如下。", y=700)]
    assert "13912345678" in text_of([rows(PROSE[:37], PROSE[:32] + "电话1391234")], second)


def test_pages_that_begin_alike_lose_nothing(text_of):
    assert text_of(*[[rows(*["本院予以确认。"] * 6)]] * 3).count("本院予以确认。") == 18


@pytest.mark.parametrize("by_rows", [True, False])
@pytest.mark.parametrize(("count", "drop"), [(2, 0), (3, 0), (2, 5)])
def test_columns_are_read_in_turn(text_of, count, drop, by_rows):
    length = 36 // count - 1
    body = (PROSE * 9)[: length * (5 * count - 2) - 3] + "。"
    cells = [
        (index % 5, at(72 + index // 5 * (length + 2) * 12, 700 - index % 5 * 18 - index // 5 * drop, line))
        for index, line in enumerate(wrapped(body, length))
    ]
    steps = [step for _, step in (sorted(cells, key=lambda cell: cell[0]) if by_rows else cells)]
    closing = PROSE[:35] + "。"
    assert (
        text_of([at(260, 740, "民事判决书"), *steps, at(72, 580, closing)])
        == f"民事判决书\n{body}\n{closing}"
    )


@pytest.mark.parametrize(
    "table",
    [
        [("原告", "陈望舒，男，住云溪市青禾区。"), ("被告", "刘晚晴，女，住云溪市白沙区。")],
        [("-o, --output=FILE", "the file to write to"), ("-n, --name=NAME", "the name of the array")],
        [
            ("借条一份，由原告提交。", "真实，本院予以确认。"),
            ("收据两份，由被告提交。", "存疑，本院不予采信。"),
        ],
        [("云溪市青禾建材有限公司", "6522"), ("云溪市白沙运输有限公司", "723")],
        [("Ilse Varga Shipping Ltd", "12 Harbour Road West"), ("Orla Quill Cargo Ltd", "7 Old Customs Lane")],
    ],
)
def test_a_table_stays_in_rows(text_of, table):
    cells = [
        at(72 + 200 * column, 700 - 18 * row, cell)
        for row, each in enumerate(table)
        for column, cell in enumerate(each)
    ]
    assert text_of(cells) == "\n".join(map(" ".join, table))


def test_a_name_may_be_hyphenated_between_pages(text_of):
    first = rows("The lease was signed at the harbour office on the first Monday of May by Ilse Var-")
    assert "Ilse Varga and" in text_of([first, at(290, 40, "1")], [rows("ga and sent on.")])


def test_one_wide_space_makes_no_columns(text_of):
    first = [at(72, 700, "The lease was signed in the office."), at(266, 700, "It was signed by Ilse")]
    assert "office. It was" in text_of([*first, at(72, 682, "Varga, who sent it on that day.")])


def test_a_number_that_wraps_in_a_cell_stays_whole(text_of):
    cells = [at(72, 700, "原告"), at(200, 700, PROSE[:21] + "电话139123"), at(200, 682, "45678。")]
    assert "13912345678" in text_of(cells)


def diagnosis(style=lambda canvas: None, size=12):
    def secret(canvas):
        style(canvas)
        write(canvas, 108, 700, "乙型肝炎", size)

    return [at(72, 700, "被告患"), secret, at(156, 700, "，曾住院。")]


def thick_line(canvas):
    canvas.setLineWidth(16)
    canvas.line(108, 704, 156, 704)


def in_form(step):
    def draw(canvas):
        canvas.beginForm("form", -500, -500, 900, 900)
        canvas.translate(-50, -70)
        step(canvas)
        canvas.endForm()
        canvas.translate(50, 70)
        canvas.doForm("form")

    return draw


def annotation(kind):
    entries = {"Type": PDFName("Annot"), "Subtype": PDFName(kind), "Rect": PDFArray([108, 696, 156, 712])}
    return lambda canvas: canvas._addAnnotation(PDFDictionary(entries | {"IC": PDFArray([0, 0, 0])}))


def clip(canvas):
    path = canvas.beginPath()
    path.rect(0, 0, 10, 10)
    canvas.clipPath(path, stroke=0)


def invisible(canvas):
    canvas.addLiteral("3 Tr")


HIDDEN = {
    "black box": [*diagnosis(), box((0, 0, 0))],
    "black behind": [box((0, 0, 0)), *diagnosis()],
    "white box": [*diagnosis(), box((1, 1, 1))],
    "grey box": [*diagnosis(), box((0.5, 0.5, 0.5))],
    "black marker": [*diagnosis(), box((0, 0, 0), blend="Multiply")],
    "thick line": [*diagnosis(), thick_line],
    "image": [*diagnosis(), image(Image.new("RGB", (4, 4), "teal"), SECRET)],
    "box in a form": [*diagnosis(), in_form(box((1, 1, 1)))],
    "annotation": [*diagnosis(), annotation("Square")],
    "mark for redaction": [*diagnosis(), annotation("Redact")],
    "white": diagnosis(lambda canvas: canvas.setFillGray(1)),
    "transparent": diagnosis(lambda canvas: canvas.setFillAlpha(0)),
    "unpainted": diagnosis(invisible),
    "tiny": diagnosis(size=0.5),
    "off the page": diagnosis(lambda canvas: canvas.translate(900, 0)),
    "clipped": diagnosis(clip),
    "on stationery": [
        image(Image.new("L", (9, 9), 235)),
        *diagnosis(invisible),
        rows(*wrapped(PROSE * 2), y=600),
    ],
}


@pytest.mark.parametrize("kind", HIDDEN)
def test_hidden_text_is_left_out_and_counted(read_saved, kind):
    result = read_saved("a.pdf", pdf(HIDDEN[kind]))
    assert "".join(result.texts[0].replace("█", "").split()).startswith("被告患，曾住院。")
    assert "肝" not in result.texts[0]
    assert "Hidden passages left out of PDFs: 1" in result.warnings[0]


def test_a_black_box_keeps_its_place_and_a_correction_is_read(text_of):
    assert text_of(HIDDEN["black box"]) == "被告患█，曾住院。"
    corrected = text_of([*HIDDEN["white box"], at(108, 700, "慢性疾病")])
    assert "慢性疾病" in corrected
    assert "肝" not in corrected


def seal():
    picture = Image.new("RGBA", (120, 120))
    ImageDraw.Draw(picture).ellipse((2, 2, 118, 118), outline="red", width=4)
    return image(picture, (70, 650, 120, 120))


VISIBLE = {
    "highlighted": [box((1, 1, 0)), *diagnosis()],
    "under a marker": [*diagnosis(), box((1, 1, 0), blend="Multiply")],
    "under a tint": [*diagnosis(), box((1, 0, 0), alpha=0.4)],
    "white on dark": [box((0, 0, 0.2)), *diagnosis(lambda canvas: canvas.setFillGray(1))],
    "grey": diagnosis(lambda canvas: canvas.setFillGray(0.75)),
    "framed": [*diagnosis(), lambda canvas: canvas.rect(*SECRET)],
    "struck through": [*diagnosis(), lambda canvas: canvas.line(108, 704, 156, 704)],
    "under a seal": [*diagnosis(), seal()],
    "beside a logo": [*diagnosis(), image(Image.new("RGB", (4, 4), "navy"), (72, 760, 150, 60))],
    "above a photograph": [*diagnosis(), image(Image.linear_gradient("L"), (72, 200, 450, 450))],
    "on white paper": [box((1, 1, 1), (0, 0, WIDTH, HEIGHT)), *diagnosis()],
    "in a form": [in_form(rows("被告患乙型肝炎，曾住院。"))],
    "turned": [lambda canvas: (canvas.rotate(90), write(canvas, 72, -100, "被告患乙型肝炎，曾住院。"))],
}


@pytest.mark.parametrize("kind", VISIBLE)
def test_what_can_be_seen_is_read(text_of, kind):
    assert text_of(VISIBLE[kind], [], [seal()]) == "被告患乙型肝炎，曾住院。"


def test_a_short_page_on_stationery_is_no_scan(text_of):
    paper = image(Image.new("L", (9, 9), 235))
    assert text_of([paper, rows(*wrapped(PROSE * 2))], [paper, at(400, 700, "书记员")]).endswith("书记员")


SCANS = {
    "bare": [image(scan())],
    "stamp": [image(scan()), at(450, 20, "扫描全能王 创建")],
    "registry's line": [image(scan()), at(40, 820, "Case 1:31-cv-00118 Document 12 Filed 01/02/31 Page 2")],
    "long stamp": [
        image(scan()),
        at(72, 100, "Certified to be a true copy of the original held by this court"),
    ],
    "watermark": [image(scan()), watermark],
    "few lines": [image(scan(1)), at(290, 40, "2")],
    "half a page": [image(scan(), (150, 400, 300, 420)), at(72, 700, "附件一")],
    "strips": [image(scan().crop((0, y, WIDTH, y + 40)), (0, 802 - y, WIDTH, 40)) for y in range(0, 800, 40)],
    "in a form": [in_form(image(scan()))],
    "unseen stamp": [image(scan()), lambda canvas: (invisible(canvas), write(canvas, 72, 740, "Scanned"))],
}


@pytest.mark.parametrize("kind", SCANS)
def test_a_scanned_page_fails_the_file_without_ocr(read_saved, kind, monkeypatch):
    monkeypatch.setattr("spanwright.errors.find_spec", lambda module: None)
    result = read_saved("a.pdf", pdf(diagnosis(), SCANS[kind], diagnosis()))
    assert not result.texts
    assert "page 2 is a scan" in result.errors[0] and 'pip install ".[ocr]"' in result.errors[0]


@pytest.mark.parametrize("under", [True, False])
def test_the_text_of_ocr_is_read_but_not_where_the_scan_is_blacked_out(text_of, under):
    picture = scan(3)
    ImageDraw.Draw(picture).rectangle((60, 108, 500, 124), 0)
    lines = rows("The witness was heard in open court.", "Ilse Varga", "The witness was heard again.")
    steps = [lines, image(picture)] if under else [image(picture), lambda c: (invisible(c), lines(c))]
    assert text_of(steps) == "The witness was heard in open court.\n█\nThe witness was heard again."


def test_form_fields_and_annotations_are_counted_as_removed():
    steps = [
        at(72, 700, "Plaintiff:"),
        lambda canvas: canvas.acroForm.textfield(name="name", value="Ilse Varga", x=150, y=690),
        lambda canvas: canvas.textAnnotation("Call Ilse Varga", (300, 500, 320, 520)),
    ]
    file = open_editable(InputFile.of_bytes(pdf(steps), "a.pdf"), ReadOptions(to_text=True))
    outcome = file.rewrite(str, output := io.BytesIO())
    assert (output.getvalue(), outcome.removed) == (b"Plaintiff:", {"form fields": 1, "annotations": 1})


def test_each_character_has_its_page_and_box():
    characters = read_characters(
        InputFile.of_bytes(pdf([at(72, 700, "一")], diagnosis()), "a.pdf"), Counter()
    )
    found = next(each for each in characters if each.text == "乙")
    assert (found.page, round(found.box.left), round(found.box.right)) == (2, 108, 120)


def edited(data, name="a.pdf", **new_for):
    """Replace words in every passage. Gives the new PDF and the count of what was removed."""

    def edit(record):
        for passage in record.passages:
            for old, new in new_for.items():
                for match in re.finditer(old, passage.text):
                    passage.replace(*match.span(), new)

    outcome = open_editable(InputFile.of_bytes(data, name)).rewrite(edit, output := io.BytesIO())
    return output.getvalue(), outcome.removed


def pixels(data, page=0):
    """The grey levels of the picture that a new page is made of."""
    with pdfium.PdfDocument(data) as document:
        return np.array(document[page].render(199.99 / 72).to_pil().convert("L")).astype(int)


def poppler_text(data):
    if not shutil.which("pdftotext"):
        pytest.skip("poppler is not installed")
    run = subprocess.run(["pdftotext", "-raw", "-", "-"], input=data, capture_output=True, check=True)
    assert not run.stderr
    return run.stdout.decode()


def seen_by_ocr(data):
    lines = ocr.recognise(np.dstack([pixels(data).astype(np.uint8)] * 3))
    return " ".join(line.text for line in lines)


def test_a_new_pdf_looks_like_the_old_and_keeps_no_trace_of_a_name():
    def page(name):  # The names are equally wide.
        return [at(72, 700, f"The witness {name} was heard."), box((0.8, 0.8, 1), (60, 600, 300, 40))]

    one, other = (edited(pdf(page(name)), **{name: "W1"})[0] for name in ("Hopana", "Henopa"))
    assert one == other
    assert poppler_text(one).split() == ["The", "witness", "W1", "was", "heard."]
    differs = abs(pixels(one) - pixels(pdf(page("Hopana")))) > 40
    rows, columns = (each * 72 / 200 for each in np.nonzero(differs))
    assert 137 < columns.min() < columns.max() < 184 and 130 < rows.min() < rows.max() < 147


def test_repeated_headers_watermarks_and_wrapped_names_are_masked(read_saved):
    def slanted(canvas):
        canvas.rotate(40)
        write(canvas, 350, 100, "Copy for Varga only", 30)

    first = "The court heard the witness, who lives by the harbour, and asked at length about Var-"
    pages = [
        [at(200, 800, "Varga against the City"), at(290, 40, str(number)), slanted, at(72, y, text)]
        for number, y, text in ((1, 200, first), (2, 700, "ga and her work."))
    ]
    new, _ = edited(pdf(*pages), Varga="V.")
    text = poppler_text(new)
    assert "Var" not in text and "ga and" not in text and "-" not in text
    assert text.count("V. against the City") == 2
    assert "about V." in read_saved("new.pdf", new).texts[0]


@pytest.mark.parametrize("kind", HIDDEN)
def test_hidden_text_leaves_no_trace_in_a_new_pdf(kind, monkeypatch):
    new, _ = edited(pdf(HIDDEN[kind]))
    draw = write
    monkeypatch.setitem(
        globals(),
        "write",
        lambda c, x, y, text, size=12: draw(c, x, y, text.replace("乙型肝炎", "心脏疾病"), size),
    )
    assert edited(pdf(HIDDEN[kind]))[0] == new


def qr_code(canvas):
    QrCode("https://example.org/cases/Varga", width=80, height=80).drawOn(canvas, 400, 100)


def test_nothing_but_text_and_plain_shapes_is_carried_over():
    def extras(canvas):
        canvas.setAuthor("Varga")
        canvas.bookmarkPage("first")
        canvas.addOutlineEntry("Varga", "first")
        canvas.linkURL("https://example.org/Varga", (72, 690, 200, 715))
        canvas.textAnnotation("Varga", (300, 500, 320, 520))
        canvas.acroForm.textfield(name="name", value="Varga", x=150, y=400)
        canvas.bezier(100, 300, 110, 320, 120, 290, 130, 310)
        letters = canvas.beginText(72, 200)  # A box that is seen through the shapes of letters.
        letters.setFont("Helvetica", 30)
        letters.setTextRenderMode(7)
        letters.textOut("Varga Varga")
        canvas.drawText(letters)
        canvas.rect(60, 190, 300, 50, stroke=0, fill=1)

    plain = [rows(*["The witness was heard in open court, and the parties put their questions."] * 5)]
    with pikepdf.open(io.BytesIO(pdf([*plain, image(scan(2), (72, 450, 90, 90)), qr_code, extras]))) as old:
        old.attachments["Varga.txt"] = b"Varga"
        old.save(saved := io.BytesIO())
    new, removed = edited(saved.getvalue())
    assert new == edited(pdf(plain))[0]
    assert removed.keys() == {
        "images",
        "drawings",
        "barcodes",
        "annotations",
        "form fields",
        "hidden passages",
    }


def test_a_page_keeps_its_size_and_turn_and_a_blank_one_is_no_scan(read_saved):
    with pikepdf.open(io.BytesIO(pdf([at(72, 700, "Ilse Varga")], []))) as old:
        old.pages[0].Rotate, old.pages[0].CropBox = 90, [50, 400, 400, 800]
        old.save(saved := io.BytesIO())
    new, _ = edited(saved.getvalue(), Varga="Ż.")
    assert pixels(new).shape == pixels(saved.getvalue()).shape
    assert read_saved("new.pdf", new).texts == ["Ilse Ż."]


def test_without_a_font_on_the_machine_the_viewer_draws_the_text(read_saved, monkeypatch):
    monkeypatch.setattr("spanwright.formats.documents.pdf.writing._can_paint", lambda font: False)
    new, _ = edited(pdf(diagnosis()), 乙型肝炎="某病")
    assert b"UniGB-UCS2-H" in new
    assert read_saved("new.pdf", new).texts[0].replace(" ", "") == "被告患某病，曾住院。"


def test_a_font_that_hides_what_it_shows_is_not_drawn():
    def page(name):
        registerFont(TTFont("Vera", "Vera.ttf"))
        with pikepdf.open(
            io.BytesIO(pdf([lambda c: (c.setFont("Vera", 12), c.drawString(72, 700, name))]))
        ) as old:
            for _, font in old.pages[0].Resources.Font.items():
                if "/ToUnicode" in font:
                    font.ToUnicode.write(re.sub(rb"> <00\w\w>", b"> <E000>", font.ToUnicode.read_bytes()))
            old.save(saved := io.BytesIO())
        return saved.getvalue()

    assert "Varga" not in seen_by_ocr(edited(page("Varga"))[0])


def printed(skew=1):
    picture = Image.new("L", (1000, 600), 235)
    draw = ImageDraw.Draw(picture)
    draw.text((80, 80), "The witness Ilse Varga was heard in court.", 20, font_size=33)
    draw.text((80, 135), "She lives by the harbour.", 20, font_size=33)
    draw.line((80, 220, 900, 220), 20, 2)
    code = zxingcpp.create_barcode("Varga", zxingcpp.BarcodeFormat.QRCode).to_image(scale=6)
    picture.paste(Image.fromarray(np.array(code)), (700, 330))
    return picture.rotate(skew, Image.Resampling.BICUBIC, fillcolor=235)


def saved_as(picture, kind, **options):
    picture.save(output := io.BytesIO(), kind, dpi=(200, 200), **options)
    return output.getvalue()


@pytest.mark.parametrize(("kind", "turn"), [("PDF", 0), ("PNG", 90), ("TIFF", 180)])
def test_a_scan_is_read_and_masked_whichever_way_it_lies(read_saved, kind, turn):
    data = saved_as(printed().rotate(turn, expand=True), kind)
    assert read_saved(f"a.{kind}", data).texts[0].startswith("The witness Ilse Varga was heard in court.")
    new, removed = edited(data, f"a.{kind}", Varga="Doe")
    assert "witness Ilse Doe was heard" in read_saved("new.pdf", new).texts[0]
    upright = np.rot90(pixels(new).astype(np.uint8), -turn // 90)
    seen = " ".join(line.text for line in ocr.recognise(np.dstack([upright] * 3)))
    assert "Doe" in seen and "arga" not in seen and "She lives by the harbour." in seen
    assert upright[300:].min() == 255 and removed["unread marks"] == 1  # The QR code.
    assert (upright[200:240] < 128).any(axis=0).sum() > 780  # The rule.


def test_what_an_annotation_covers_in_a_scan_stays_gone(read_saved):
    with pikepdf.open(io.BytesIO(saved_as(printed(0), "PDF"))) as old:
        cover = pikepdf.Dictionary(Subtype=pikepdf.Name.Square, Rect=[20, 150, 250, 169], IC=[0, 0, 0])
        old.pages[0].Annots = [old.make_indirect(cover)]
        old.save(saved := io.BytesIO())
    assert "harbour" not in read_saved("a.pdf", saved.getvalue()).texts[0]
    assert pixels(edited(saved.getvalue())[0])[135:175].min() == 255


def test_a_line_under_another_programs_ocr_is_set_afresh():
    def layer(canvas):
        invisible(canvas)
        write(canvas, 29, 176, "The witness Ilse Varga was heard in court.", 10.5)  # Too narrow.
        write(canvas, 29, 156, "She lives by the harbour.", 12)

    new, _ = edited(
        pdf(
            [
                image(printed(0), (0, 0, 360, 216)),
                image(Image.new("L", (9, 9), 235), (0, 300, 595, 500)),
                layer,
            ]
        ),
        Varga="Doe",
    )
    seen = seen_by_ocr(new)
    assert "Doe" in seen and "arga" not in seen and "She lives by the harbour" in seen


def test_a_blank_scan_passes_and_a_picture_without_text_fails(read_saved):
    blank, photo = Image.new("L", (500, 300), 240), Image.new("L", (500, 300), 240)
    ImageDraw.Draw(photo).pieslice((100, 50, 400, 250), 20, 300, 40)
    data = saved_as(printed(), "TIFF", save_all=True, append_images=[blank])
    assert len(pdfium.PdfDocument(edited(data, "a.tif")[0])) == 2
    result = read_saved("a.tif", saved_as(printed(), "TIFF", save_all=True, append_images=[photo]))
    assert "page 2 is a picture in which OCR can read too little" in result.errors[0]


def test_a_real_judgment_reads_the_same_when_it_is_rebuilt(read_saved, data):
    path = data / "formats" / "judgments" / "civil_1.pdf"
    with pikepdf.open(path) as old:
        del old.pages[3:]
        old.save(saved := io.BytesIO())
    before, after = (
        read_saved("a.pdf", each).texts[0] for each in (saved.getvalue(), edited(saved.getvalue())[0])
    )
    assert "".join(after.split()) == "".join(before.split())

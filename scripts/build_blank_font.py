"""Write the font of a redacted PDF's invisible text. Every character has the same glyph, a hairline."""

from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

TARGET = Path(__file__).parents[1] / "src/spanwright/formats/documents/pdf/blank.ttf"

pen = TTGlyphPen(None)
pen.moveTo((0, -200))  # PDFium skips text whose glyphs have no extent.
pen.lineTo((500, 800))
pen.lineTo((250, 300))
pen.closePath()

builder = FontBuilder(1000)
builder.setupGlyphOrder([".notdef", "blank"])
builder.setupCharacterMap({})
builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "blank": pen.glyph()})
builder.setupHorizontalMetrics({".notdef": (500, 0), "blank": (500, 0)})
builder.setupHorizontalHeader(ascent=800, descent=-200)
builder.setupNameTable({"familyName": "SpanwrightBlank", "styleName": "Regular"}, mac=False)
builder.setupPost(keepGlyphNames=False)
builder.updateHead(created=3_900_000_000, modified=3_900_000_000)
builder.save(TARGET)

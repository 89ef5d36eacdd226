"""PDFs, read as a person sees them, so that no name is cut in two and nothing hidden comes to light.

``page`` takes a page's characters from PDFium, ``picture`` tells which of them can be seen and whether the
page is a scan, ``lines`` makes lines and joins the wrapped ones, ``columns`` orders them, and ``margins``
takes headers, footers and page numbers out of the way. ``scan`` reads a scanned page by OCR.

``editing`` makes a new PDF: ``cells`` places each character, ``painting`` draws what may stay, and
``writing`` lays text over that.
"""

from spanwright.formats.protocol import Format, on_use

FORMAT = Format(
    (".pdf",),
    on_use(f"{__name__}.text", "read"),
    lambda source, options: source.head.startswith(b"%PDF-"),
    edit=on_use(f"{__name__}.editing", "edit"),
    binary=True,
    one_document=True,
    edits_to=lambda options: "text" if options.to_text else None,
)

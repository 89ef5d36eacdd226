"""Pictures of pages. Each is read as a scanned PDF is, and comes out of ``edit`` as a PDF."""

import re

from spanwright.formats.protocol import Format, on_use

_SIGNATURE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0", re.DOTALL)

FORMAT = Format(
    (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp"),
    on_use(f"{__name__}.pages", "read"),
    lambda source, options: bool(_SIGNATURE.match(source.head)),
    edit=on_use(f"{__name__}.pages", "edit"),
    binary=True,
    one_document=True,
    edits_to=lambda options: "text" if options.to_text else "pdf",
)

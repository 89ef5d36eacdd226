"""Excel workbooks."""

from spanwright.formats.protocol import Format, on_use
from spanwright.io.archives import office_parts

FORMAT = Format(
    (".xlsx", ".xlsm"),
    on_use(f"{__name__}.workbook", "read"),
    lambda source, options: bool(office_parts(source, "xl/")),
    on_use(f"{__name__}.workbook", "write"),
    on_use(f"{__name__}.workbook", "edit"),
    binary=True,
    header="sheet",
)

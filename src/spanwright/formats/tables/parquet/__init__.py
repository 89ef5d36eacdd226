"""Parquet files."""

from spanwright.formats.protocol import Format, on_use

FORMAT = Format(
    (".parquet",),
    on_use(f"{__name__}.rows", "read"),
    lambda source, options: source.head.startswith(b"PAR1\x15"),
    on_use(f"{__name__}.rows", "write"),
    on_use(f"{__name__}.rows", "edit"),
    split=on_use(f"{__name__}.chunks", "split"),
    join=on_use(f"{__name__}.chunks", "join"),
    binary=True,
    header="schema",
)

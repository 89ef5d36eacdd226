"""Reads and writes the files that people have. ``catalog.FORMATS`` lists the formats."""

from spanwright.formats.options import ReadOptions
from spanwright.formats.reader import read_documents
from spanwright.formats.writer import write_documents

__all__ = ["ReadOptions", "read_documents", "write_documents"]

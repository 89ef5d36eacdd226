"""Formats in which each row or record is a document."""

"""Redacting one file, and searching what was written."""

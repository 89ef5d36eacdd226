"""Deciding what to mask in one document."""

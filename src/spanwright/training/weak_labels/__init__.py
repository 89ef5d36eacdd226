"""Labelling raw text with the project's knowledge."""

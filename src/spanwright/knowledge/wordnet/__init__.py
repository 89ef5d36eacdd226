"""Synonyms and hypernyms from a WordNet."""

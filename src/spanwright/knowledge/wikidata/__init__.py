"""Lists of names from Wikidata."""

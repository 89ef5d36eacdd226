"""What is known of each language, by its ISO 639-1 code: encodings, scripts and commonest words."""

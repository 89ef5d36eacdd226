"""Documents, spans, tokens, sentences, normalised views and phrase search."""

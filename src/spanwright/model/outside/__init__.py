"""Other people's models as taggers: from Hugging Face, from spaCy, or a language model behind a server."""

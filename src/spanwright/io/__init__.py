"""Input files, archives, decoding, limits, atomic writes and progress."""

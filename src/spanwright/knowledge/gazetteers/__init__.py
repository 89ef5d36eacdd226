"""Lists of known entities."""

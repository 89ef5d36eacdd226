"""Triggers: the words before an entity, mined from text or written by the user."""

"""Fast models from slow ones: students and cascades."""

"""The project file, recipes and the review database."""

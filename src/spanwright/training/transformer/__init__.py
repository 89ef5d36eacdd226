"""Training a transformer: what it learns from, in which stages, and what is chosen on held-out text."""

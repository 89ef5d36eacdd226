"""Features from spelling, punctuation, morphology and word clusters."""

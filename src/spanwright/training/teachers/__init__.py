"""Other models as sources of weak labels, beside gold, rules and lists."""

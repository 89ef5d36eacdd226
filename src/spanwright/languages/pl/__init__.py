"""Polish: its dictionary, its agreement and noun groups, and the nominative of a title."""

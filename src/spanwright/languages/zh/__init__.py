"""Chinese: its script, and how it writes names, numbers and dates."""

"""Scores, calibration and error lists."""

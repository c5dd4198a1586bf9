"""Measure judges whose verdicts are in a DataFrame, with no workspace."""

"""Sorting the failures of a run into modes, and keeping what is found."""

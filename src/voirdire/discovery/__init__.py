"""Sorting the failures of a run into modes, and keeping what is found.

A `Sign` is one thing that a conversation can show, such as a failed tool or a phrase. A `Mark` is the signs
that together set some failures apart. Marks are chosen on one half of a run and confirmed on the other, and
each confirmed mark is reported as a `Mode`.
"""

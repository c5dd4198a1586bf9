"""Certify on a pool of traffic, labelling until the evidence says stop."""

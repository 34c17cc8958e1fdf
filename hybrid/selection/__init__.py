"""Proposing rules, and selecting those that the evidence supports."""

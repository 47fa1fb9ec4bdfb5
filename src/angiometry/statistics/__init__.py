"""Overlap scores, agreement and correlation."""

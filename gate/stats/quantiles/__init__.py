"""Quantiles, and their differences and ratios."""

"""Means, and their differences and ratios."""

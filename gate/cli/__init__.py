"""Thin commands over the Python API."""

import gc

# Collecting cycles among freshly imported modules, and again at exit, would be a tenth of a small run.
gc.set_threshold(200_000)

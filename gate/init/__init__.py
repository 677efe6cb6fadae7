"""`init`: a first gate file and its workflow."""

"""The history: runs that were recorded on the default branch, and what a change is held to by them."""

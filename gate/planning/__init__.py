"""Other questions about the checks of `compare`: how large a run must be, and what a run of some size can decide."""

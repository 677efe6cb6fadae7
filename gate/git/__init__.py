"""The repository, the base of a change, its log, and digests as git stores files."""

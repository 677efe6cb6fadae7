"""The chance of each verdict in a fresh run, and the n that makes it likely."""

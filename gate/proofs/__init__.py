"""One file for each proof of where the evidence came from."""

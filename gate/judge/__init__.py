"""Checks, roles, required n and the verdict. No I/O."""

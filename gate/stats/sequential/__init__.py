"""Tests that hold however often they are looked at."""

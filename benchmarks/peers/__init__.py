"""Calibrant beside five other tools, on the same work in one run."""

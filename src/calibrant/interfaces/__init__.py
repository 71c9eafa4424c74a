"""Parsing and presentation: the command line, the Python calls and the pytest plugin."""

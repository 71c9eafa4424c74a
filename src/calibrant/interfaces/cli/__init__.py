"""The command line.

Commands import the rest of Calibrant inside their bodies, so that `--help` loads none of it.
"""

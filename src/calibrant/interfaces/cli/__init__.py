"""The command line: `commands/` reads arguments, `show/` lays out records, and the rest is shared.

Commands import the rest of Calibrant inside their bodies, so that `--help` loads none of it.
"""

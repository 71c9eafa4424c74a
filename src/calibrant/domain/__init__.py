"""Typed records and their invariants. Nothing here does I/O.

Read `record` first. Then, in the order of a run: `case`, `suite`, `system`, `model`, `release`,
`answer`, `score`, `result`, `run` and `findings`. Most other modules serve one feature each.
"""

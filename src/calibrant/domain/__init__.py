"""Typed records and their invariants. Nothing here does I/O."""

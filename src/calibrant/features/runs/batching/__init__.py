"""Buying a run's verdicts through providers' batch APIs. docs/batches.md gives the rules."""

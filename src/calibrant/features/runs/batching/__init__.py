"""Buying a run's verdicts through batch APIs. docs/how-to/use-batch-apis.md gives the rules."""

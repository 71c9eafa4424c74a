"""Signing keys, and the records of TrustRuns. Their files are in storage."""

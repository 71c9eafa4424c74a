"""Suites: loading, storing and editing them."""

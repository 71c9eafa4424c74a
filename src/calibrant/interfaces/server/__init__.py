"""The REST API, derived from the catalogue of operations."""

"""Sealing secrets, and signing bundles and webhooks."""

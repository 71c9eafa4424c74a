"""Outbound HTTP: retries, pacing, proxies, and keeping keys out of messages."""

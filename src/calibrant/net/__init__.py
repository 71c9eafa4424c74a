"""Outbound HTTP: retries, pacing, proxies, and keeping keys out of messages.

`client` tries a request until `retries` gives up. Each try goes through a channel: `direct` for
the usual call, and `transport` for any other.
"""

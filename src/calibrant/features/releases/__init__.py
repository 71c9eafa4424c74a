"""Releases: each change to a system is a new version, and one version is active."""

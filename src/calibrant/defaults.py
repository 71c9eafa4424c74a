"""Defaults that `--help` shows, and so must have without loading the settings."""

DEFAULT_PORT = 8400
DEFAULT_URL = f"http://127.0.0.1:{DEFAULT_PORT}"

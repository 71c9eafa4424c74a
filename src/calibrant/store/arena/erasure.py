"""Erasing an end user's text from every table that it may have reached."""


def verdict_prefix(question_digest: str) -> str:
    """Starts the cache's keys for verdicts on the answers to a live question."""
    return f"impression:{question_digest}:"

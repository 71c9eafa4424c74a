"""From documents to a suite and a running Auto-Fix loop, in one step."""

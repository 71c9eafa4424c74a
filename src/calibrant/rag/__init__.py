"""Documents, chunks, indexes and retrieval."""

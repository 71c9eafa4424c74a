"""AutoRAG: a search over retrieval settings, or over the parameters that a system declares."""

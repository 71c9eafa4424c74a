"""What Auto-Fix and AutoRAG share: splits, trials, flagged chunks and the held-out report."""

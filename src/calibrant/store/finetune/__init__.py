"""Training sets. Fine-tunes and their gates are tasks."""

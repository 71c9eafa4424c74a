"""Runs. Starting, resuming, retrying and re-scoring all mean "do what is missing"."""

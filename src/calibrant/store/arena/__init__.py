"""Presets, impressions with their answers and scores, and picks."""

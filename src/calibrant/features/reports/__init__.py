"""What runs show: summaries, comparisons, gates and reports."""

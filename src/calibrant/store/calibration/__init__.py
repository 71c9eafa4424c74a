"""Ratings, the queue of results to rate, feedback on tests, and default judges."""

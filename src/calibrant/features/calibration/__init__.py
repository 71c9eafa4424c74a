"""Anchoring judges to people: ratings, agreement, nomination and corrected scores."""

"""Providers' batch APIs: many calls at once, answered within a day, at half price."""

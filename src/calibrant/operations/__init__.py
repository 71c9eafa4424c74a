"""The catalogue of what Calibrant can do. Every interface goes through it."""

"""Defining a page in a module of this package is enough to serve it."""

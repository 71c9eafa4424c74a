"""Adapters that answer a test."""

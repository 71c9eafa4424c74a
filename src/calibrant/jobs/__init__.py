"""Durable background work: DBOS workflows that call features."""

"""Tests written from documents, by a model or with none."""

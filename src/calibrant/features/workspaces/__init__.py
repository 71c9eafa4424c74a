"""Workspaces keep one team's suites, runs and cache apart from another's."""

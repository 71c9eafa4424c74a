"""Every product rule. The order in which features may call each other is in pyproject.toml."""

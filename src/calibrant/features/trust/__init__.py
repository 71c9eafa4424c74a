"""TrustRuns: signing a run's evidence, showing it in public, and checking it."""

"""Long work that survives its process: leases, escrow, pausing and cancelling."""

"""Why a run's tests failed, grouped by cause, and what a model suggests doing about it."""

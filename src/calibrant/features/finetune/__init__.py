"""Training on what scored well, and the gate that a tuned model must pass."""

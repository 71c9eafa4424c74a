"""What gives an answer a score. `registry.py` names them; those in `judged/` ask a model."""

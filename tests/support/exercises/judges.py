"""Tables of scores, and improving a rubric."""

NAMING_NONE = {"calibrate": lambda team, own: {"rows": [{"human": 1, "judges": {"a": 0.5}}]}}

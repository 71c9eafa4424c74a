"""Runs. Starting, resuming, retrying and re-scoring all mean "do what is missing".

Drafts come from a suite (`starting`), a table (`table_grading`) or another run (`rescoring`), by
way of `planning`, `job` and `preflight`. `launch` stores them, or takes up those that `resuming`
found. `execution` then does them in this process, and `crew` in a worker, both through `active`.
"""

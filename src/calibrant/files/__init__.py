"""Users' files: suites, `calibrant.toml`, their code, and tables of tests, answers and ratings.

`formats/` reads a file's syntax, and `table.py` gives its rows whatever the format. Each kind of
table then has a module that says what its columns mean, such as `cases.py` or `answers.py`.
"""

"""Users' files: tables of tests and answers, suite files and `calibrant.toml`."""

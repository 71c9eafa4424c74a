"""A simulation in sections, each a method, whose figures are held to targets."""

import argparse
from pathlib import Path


class Sections:
    def __init__(self, trials, data):
        self.trials, self.data = trials, data
        self.missed = False

    def show(self, name, figures, meets_target=True):
        self.missed |= not meets_target
        print(f"{name:<58} {figures}{'' if meets_target else '  MISSED'}", flush=True)

    @classmethod
    def main(cls, description, sections, *, trials, needs_data):
        """Gives the exit code."""
        parser = argparse.ArgumentParser(description=description.splitlines()[0])
        parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
        parser.add_argument("--trials", type=int, default=trials, help="for each setting")
        parser.add_argument("--data", type=Path, required=needs_data)
        options = parser.parse_args()
        if unknown := set(options.sections) - set(sections):
            parser.error(f"unknown section {min(unknown)!r}; choose from {', '.join(sections)}")
        missed = False
        for section in options.sections or sections:
            # Each section starts from the seed, so its figures are the same when it is run alone.
            benchmark = cls(options.trials, options.data)
            getattr(benchmark, section)()
            missed |= benchmark.missed
        return int(missed)

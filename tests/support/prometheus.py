"""Prometheus's own programs, and reading its text format."""

import subprocess

from prometheus_client.parser import text_string_to_metric_families

from tests.support.requirements import program


def promtool(*arguments, text=None):
    ended = subprocess.run(
        [program("promtool"), *arguments], input=text, capture_output=True, encoding="utf-8"
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr


class Scrape:
    def __init__(self, text):
        self.text = text
        self.families = {family.name: family for family in text_string_to_metric_families(text)}
        self.samples = [sample for family in self.families.values() for sample in family.samples]

    def value(self, name, **labels):
        """Of the one sample that has these labels, among others."""
        [value] = self.values(name, **labels)
        return value

    def values(self, name, **labels):
        named = (sample for sample in self.samples if sample.name == name)
        return [sample.value for sample in named if labels.items() <= sample.labels.items()]

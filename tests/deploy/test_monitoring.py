"""The alert rules, the scrape configuration and the dashboard, checked by Prometheus."""

import json
import re
import shutil
from pathlib import Path

from calibrant.domain.metrics import METRICS
from tests.support.prometheus import promtool

ROOT = Path(__file__).parents[2]
RULES = ROOT / "deploy/prometheus/alerts.yml"
DASHBOARD = ROOT / "deploy/grafana/dashboard.json"


def test_the_configuration_and_rules_are_valid(tmp_path):
    promtool("check", "rules", RULES)
    folder = shutil.copytree(RULES.parent, tmp_path / "prometheus")
    (folder / "calibrant.key").write_text("key")
    promtool("check", "config", folder / "prometheus.yml")


def test_each_alert_fires_when_it_should_and_only_then():
    cases = Path(__file__).with_name("alerts_test.yml")
    promtool("test", "rules", cases)
    for alert in re.findall(r"alert: (\w+)", RULES.read_text("utf-8")):
        assert alert in cases.read_text("utf-8")
        assert alert in (ROOT / "docs/operating/monitoring.md").read_text("utf-8")


def test_the_dashboards_queries_are_valid(tmp_path):
    panels = json.loads(DASHBOARD.read_text("utf-8"))["panels"]
    queries = [target["expr"] for panel in panels for target in panel.get("targets", [])]
    rules = [
        {"record": f"panel:{number}", "expr": query.replace("$window", "1h")}
        for number, query in enumerate(queries)
    ]
    assert rules
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yml")


def test_they_name_the_metrics_that_are_exported():
    def named_in(path):
        names = re.findall(r"\b(?:rag|calibrant)_\w+", path.read_text("utf-8"))
        return {re.sub(r"_(sum|count|bucket)$", "", name) for name in names}

    exported = {metric.name for metric in METRICS}
    assert named_in(RULES) <= exported
    assert named_in(DASHBOARD) == exported
    assert named_in(ROOT / "docs/operating/monitoring.md") >= exported

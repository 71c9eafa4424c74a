"""One self-contained page. The findings are rendered here; a script pages through the results."""

import base64
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Self

from jinja2 import PackageLoader
from markupsafe import Markup

from calibrant.features.reports.formats import diagnoses, wording
from calibrant.features.reports.formats.charts import Axis
from calibrant.features.reports.formats.html_data import data_blocks
from calibrant.features.reports.formats.overview import Overview
from calibrant.features.reports.formats.templating import html_environment
from calibrant.features.reports.report import Report

_PACKAGE = "calibrant.features.reports.formats"


@dataclass(frozen=True)
class _Asset:
    """Our own CSS or JavaScript, and the hash by which the page's policy admits it."""

    source: Markup
    hash: str

    @classmethod
    def of(cls, *names: str) -> Self:
        folder = files(_PACKAGE) / "templates"
        source = "\n".join((folder / name).read_text(encoding="utf-8") for name in names)
        digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
        return cls(Markup(source), f"sha256-{digest}")


def render(report: Report) -> Iterator[str]:
    environment = html_environment(PackageLoader(_PACKAGE))
    environment.globals.update(wording=wording, diagnoses=diagnoses, Axis=Axis)
    overview = Overview.of(report)
    return environment.get_template("report.html").generate(
        overview=overview,
        style=_Asset.of("theme.css", "report.css"),
        script=_Asset.of("test_card.js", "test_list.js"),
        data_blocks=data_blocks(report, overview),
    )

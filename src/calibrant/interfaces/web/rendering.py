"""Templates, and the files that pages load."""

import hashlib
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, PrefixLoader
from markupsafe import Markup

from calibrant.domain.case import question_text
from calibrant.domain.phrases import counted
from calibrant.domain.run import UNDER_WAY
from calibrant.features.reports.formats import diagnoses, wording
from calibrant.features.reports.formats.charts import Axis
from calibrant.features.reports.formats.templating import html_environment
from calibrant.features.reports.formats.text import one_line, visible
from calibrant.interfaces.web.differences import diff_lines
from calibrant.interfaces.web.navigation import url

_OWN = "calibrant.interfaces.web"
_REPORT = "calibrant.features.reports.formats"
_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


class Asset(NamedTuple):
    content: bytes
    media_type: str
    version: str


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(environment().get_template(template).render(values), status)


@cache
def assets() -> dict[str, Asset]:
    found = {}
    for file in (*(files(_OWN) / "static").iterdir(), files(_REPORT) / "templates" / "theme.css"):
        if media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]):
            content = file.read_bytes()
            found[file.name] = Asset(content, media_type, hashlib.sha256(content).hexdigest()[:10])
    return found


@cache
def environment() -> Environment:
    made = html_environment(
        ChoiceLoader([PackageLoader(_OWN), PrefixLoader({"report": PackageLoader(_REPORT)})])
    )
    made.filters.update(number="{:,}".format, moment=_moment, one_line=one_line, prose=_prose)
    made.globals.update(
        Axis=Axis,
        UNDER_WAY=UNDER_WAY,
        counted=counted,
        diagnoses=diagnoses,
        diff_lines=diff_lines,
        question_text=question_text,
        static=lambda name: url("static", name, v=assets()[name].version),
        url=url,
        wording=wording,
    )
    made.globals["charts"] = made.get_template("report/charts.html").module
    made.globals["ui"] = made.get_template("components.html").module
    return made


def _moment(when: datetime) -> Markup:
    """The browser rewrites it in the reader's own zone."""
    shown = when.strftime("%d %b %Y, %H:%M UTC")
    return Markup('<time datetime="{}">{}</time>').format(when.isoformat(), shown)


def _prose(sentence: str) -> Markup:
    """One of Calibrant's own messages, with what stands in backticks set as code."""
    pieces = enumerate(visible(sentence).split("`"))
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(piece) if number % 2 else piece for number, piece in pieces)

"""A TrustRun's public pages: plain files with no script, drawn from its bundle alone."""

import json
from collections.abc import Iterator
from importlib.resources import files
from itertools import islice
from math import ceil
from zipfile import ZipFile

from jinja2 import ChoiceLoader, PackageLoader
from markupsafe import Markup

from calibrant.domain.progress import Listener, Progress
from calibrant.domain.trust import TrustRun
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.charts import Axis
from calibrant.features.reports.formats.templating import html_environment
from calibrant.features.trust.manifest import ARCHIVE_FILE, CALIBRATION_FILE
from calibrant.features.trust.publishing import PAGE_FILE
from calibrant.features.trust.verifying import caveats_of

SAMPLES_A_PAGE = 100

_PACKAGES = ("calibrant.features.trust", "calibrant.features.reports.formats")


def page_name(number: int) -> str:
    return PAGE_FILE if number == 1 else f"page-{number}.html"


def render_pages(
    trust_run: TrustRun, bundle: ZipFile, listener: Listener
) -> Iterator[tuple[str, str]]:
    """Each page's name and text. The first page comes last, when all that it links to is there."""
    attestation = trust_run.attestation
    environment = html_environment(ChoiceLoader([PackageLoader(package) for package in _PACKAGES]))
    results = json.loads(bundle.read(attestation.results_file))
    [config] = results["configs"].values()
    page_count = ceil(attestation.headline.result_count / SAMPLES_A_PAGE)
    environment.globals.update(
        wording=wording,
        Axis=Axis,
        page_name=page_name,
        style=_style(),
        trust_run=trust_run,
        run=attestation,
        scorers=list(zip(config["metric_list"], results["calibrant"]["byScorer"], strict=True)),
        calibration=json.loads(bundle.read(CALIBRATION_FILE)),
        caveats=caveats_of(attestation),
        archive=ARCHIVE_FILE,
        page_count=page_count,
    )
    template = environment.get_template("trust_run.html")
    progress = Progress("Writing pages", page_count)
    with bundle.open(attestation.samples_file) as lines, listener.watch([progress]):

        def next_page() -> str:
            progress.done += 1
            samples = map(json.loads, islice(lines, SAMPLES_A_PAGE))
            return template.render(number=progress.done, samples=samples)

        first = next_page()
        for number in range(2, page_count + 1):
            yield page_name(number), next_page()
        yield PAGE_FILE, first


def _style() -> Markup:
    own, reports = (files(package) / "templates" for package in _PACKAGES)
    sheets = (reports / "theme.css", own / "trust_run.css")
    return Markup("\n".join(sheet.read_text(encoding="utf-8") for sheet in sheets))

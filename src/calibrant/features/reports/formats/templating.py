"""How every HTML template is rendered, so that all escape users' and models' text alike."""

from jinja2 import BaseLoader, Environment, StrictUndefined

from calibrant.features.reports.formats.text import visible


def html_environment(loader: BaseLoader) -> Environment:
    return Environment(
        loader=loader,
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )

"""Fine-tune jobs, their training sets, and the verdicts of their gates."""

from typing import Any

from fastapi import Response

from calibrant.features.finetune import wording
from calibrant.interfaces.web import choices
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import Menu, page
from calibrant.interfaces.web.pages.tasks import to_page_of
from calibrant.interfaces.web.visit import Visit
from calibrant.operations import finetune as operations

_ICON = "M4 7h9M17 7h3M15 4v6M4 17h3M11 17h9M9 14v6"
_LISTED = 20
_TERMS = ("fail_under", "margin", "launcher", "activate", "served_as", "max_cost_usd")
_EXPORT = ("run", "min_score", "hold_out", "include_contexts")


@page("GET /finetunes", "viewer", menu=Menu("Improve", "Fine-tunes", 70, _ICON))
def finetunes(visit: Visit) -> Response:
    listed = operations.list_finetunes(visit.caller, limit=_LISTED, **visit.fields("start"))
    offered = operations.get_finetune_choices(visit.caller)
    return _render(
        visit,
        "finetunes/list.html",
        listed=listed,
        choices=offered,
        runs=choices.scored_runs(visit),
    )


@page("POST /finetunes", "editor", is_slow=True)
def train(visit: Visit) -> Response:
    fields = visit.fields("base_model", "backend", "epochs", "learning_rate", *_EXPORT, *_TERMS)
    return to_page_of(visit, operations.train_from_qa(visit.caller, background=True, **fields))


@page("GET /finetunes/gates", "viewer")
def gates(visit: Visit) -> Response:
    caller = visit.caller
    latest = operations.list_finetunes(caller, limit=_LISTED).finetunes
    return _render(
        visit,
        "finetunes/gates.html",
        listed=operations.list_finetune_gates(caller, limit=_LISTED, **visit.fields("start")),
        choices=operations.get_finetune_choices(caller),
        suites=choices.suite_names(visit),
        trained=[each.id for each in latest if each.training],
        runs=choices.scored_runs(visit),
    )


@page("POST /finetunes/gates", "editor", is_slow=True)
def start_gate(visit: Visit) -> Response:
    fields = visit.fields("suite", "finetune", "model", "baseline", *_TERMS)
    if "model" in fields:  # The form always sends a launcher, and this candidate needs none.
        fields.pop("launcher", None)
    return to_page_of(visit, operations.post_finetune_qa(visit.caller, background=True, **fields))


@page("GET /finetunes/gates/{gate}", "viewer")
def gate(visit: Visit, gate: str) -> Response:
    found = operations.get_finetune_gate(visit.caller, gate=gate)
    return _render(visit, "finetunes/gate.html", gate=found)


@page("GET /finetunes/sets", "viewer")
def training_sets(visit: Visit) -> Response:
    listed = operations.list_training_sets(visit.caller, **visit.fields("start"))
    return _render(visit, "finetunes/sets.html", listed=listed, runs=choices.scored_runs(visit))


@page("POST /finetunes/sets", "editor", is_slow=True)
def export(visit: Visit) -> Response:
    made = operations.export_run_to_sft(visit.caller, **visit.fields(*_EXPORT))
    told = " ".join([f"Exported {made.exported:,}, and left out {made.skipped:,}.", *made.notices])
    return visit.redirect(url("finetunes", "sets"), told)


@page("GET /finetunes/sets/{training_set}/{part}", "viewer")
def download(visit: Visit, training_set: str, part: str) -> Response:
    document = operations.get_training_set_file(visit.caller, training_set=training_set, part=part)
    return visit.download(document, f"{training_set}.{part}.jsonl")


@page("GET /finetunes/{finetune}", "viewer")
def finetune(visit: Visit, finetune: str) -> Response:
    found = operations.get_finetune(visit.caller, finetune=finetune)
    return _render(visit, "finetunes/finetune.html", finetune=found)


def _render(visit: Visit, template: str, **values: Any) -> Response:
    return visit.render(template, words=wording, **values)

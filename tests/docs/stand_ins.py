"""What the manual's examples meet in place of hosted models, other people's servers, and people."""

import csv
import json
import os
import re
import socket
from contextlib import contextmanager
from pathlib import Path

import pytest

from calibrant.llm import presets
from calibrant.llm.prices import price_of
from tests.support.batch_server import KEY, BatchServer
from tests.support.generation import blocks
from tests.support.guarded import public_server
from tests.support.model_server import ModelServer, Reply, verdict
from tests.support.project import Project, wait_until


@contextmanager
def outside_world():
    """Gives the addresses that pages write, with those that answer for them on loopback."""
    with (
        pytest.MonkeyPatch.context() as patch,
        _Provider(scripted_model) as hosted,
        ModelServer(lambda request: Reply(json=_APPLICATIONS_REPLY)) as application,
        public_server(scripted_model, patch) as public,
    ):
        for preset in presets.PRESETS.values():
            patch.setenv(preset.url_env, hosted.base_url if preset.api == "openai" else hosted.url)
            patch.setenv(preset.key_env, KEY)
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        patch.setattr(presets, "_with_preset", _at_list_price(presets._with_preset))
        patch.setattr(socket, "getaddrinfo", _loopback_only(socket.getaddrinfo))
        yield {
            "YOUR_KEY": KEY,
            "https://llm.example.com": hosted.url,
            "http://localhost:11434": hosted.url,
            "https://staging.example.com": application.url,
            "https://pushgateway.example.com": application.url,
            "https://api.example.com": public.url,
            "https://ci.example.com": public.url,
        }


class _Provider(BatchServer):
    async def _handle(self, incoming):
        is_embedding = incoming.path.endswith("/embeddings")
        return await (ModelServer if is_embedding else BatchServer)._handle(self, incoming)


_APPLICATIONS_REPLY = {"data": {"reply": "We open at 9 am.", "hits": ["The shop opens at 9 am."]}}


def _at_list_price(with_preset):
    """Prices go by address, and a preset's has been moved to loopback."""

    def priced(spec, provider, name):
        moved = with_preset(spec, provider, name)
        unmoved = moved.model_copy(update={"base_url": presets.PRESETS[provider].base_url})
        return moved.model_copy(update={"price": price_of(unmoved, input_only=True)})

    return priced


def _loopback_only(resolve):
    def guarded(host, *arguments, **options):
        assert host in ("127.0.0.1", "localhost"), f"An example would reach {host}."
        return resolve(host, *arguments, **options)

    return guarded


def scripted_model(request):
    """It tells its job from its instructions, and does it by comparing words."""
    if request.path.endswith("/embeddings"):
        vectors = [[text.count(letter) + 1 for letter in "aeiou"] for text in request.body["input"]]
        return Reply(json={"data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)]})
    if '"claims"' in request.text:
        claim = {"claim": "The answer.", "reasoning": "Scripted.", "holds": _is_right(request)}
        return json.dumps({"claims": [claim]})
    if request.text.startswith("You grade"):
        return verdict(1 if _is_right(request) else 0.5)
    if request.text.startswith("You improve"):
        fields = {"prompt": "Give the figure first.", "guidance": "A missing figure scores 0."}
        return json.dumps({"reasoning": "Scripted.", **fields})
    if request.text.startswith("You write one test"):
        return json.dumps(_question_on(blocks(request, "passage")[0]))
    if request.text.startswith("You write one unanswerable"):
        return json.dumps({"question": f"Who audited site {request.number} last year?"})
    if request.text.startswith("You check whether passages"):
        return json.dumps({"reasoning": "Scripted.", "answerable": False})
    if '"suggestions"' in request.text:
        return json.dumps({"suggestions": []})
    return "We open at 9 am. You can return a bicycle within 30 days."


def _is_right(request):
    answers = blocks(request, "answer") or blocks(request, "context") or [""]
    references = blocks(request, "reference")
    return not references or any(each.lower() in answers[0].lower() for each in references)


def _question_on(passage):
    found = re.search(r"([A-Z][a-z]+ [a-z ]{12,}) (\d+ [a-z]+)", passage)
    if not found:
        return {"quote": "", "question": "", "answer": ""}
    return {"quote": found[0], "question": f"{found[1]} how much?", "answer": found[2]}


# What a page may have happen between two blocks, as in `<!-- meanwhile: runs_end -->`.


def runs_end():
    def have_ended():
        runs = Project(Path.cwd()).json("runs")["runs"]
        return all(run["status"] not in ("queued", "running") for run in runs)

    wait_until(have_ended)


def expert_fills_in(sheet):
    """She passes an answer that has a word of the reference. The judge is kinder to the rest."""
    with Path(sheet).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        wanted = set(re.findall(r"\w+", row["references"].lower()))
        row["rating"] = int(bool(wanted & set(re.findall(r"\w+", row["answer"].lower()))))
    with Path(sheet).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def expert_rates(name):
    """As on the cards in the browser, which offer the same answers as a sheet."""
    terminal = Project(Path.cwd())
    terminal.cli("ratings", "sheet", "--rater", name, "--out", "rated.csv")
    expert_fills_in("rated.csv")
    terminal.cli("ratings", "import", "rated.csv")

"""A secret is planted in every place that takes one, and is looked for in all that comes out."""

import json
import logging
from pathlib import Path

import pytest

from calibrant.features.trust.keys import private_key
from calibrant.features.workspaces.caller import Caller
from calibrant.interfaces.mcp.results import result_of
from calibrant.interfaces.server.routes import routes_of
from calibrant.interfaces.web.page import all_pages
from calibrant.net import retries
from calibrant.operations.catalogue import CATALOGUE
from tests.support.browser import Person
from tests.support.calls import closed_port
from tests.support.external import registration
from tests.support.guarded import public_server
from tests.support.model_server import Reply, error, verdict
from tests.support.project import number_in, numbered_tests, wait_until
from tests.support.server import Server

MARK = "c4n4ry"
PLANTED = {
    name: f"{MARK}{number:02}Zq8xW3vB/+="
    for number, name in enumerate(
        ["MODEL", "HEADER", "QUERY", "BODY", "LOGIN", "OWN_API_KEY", "AWS_SECRET_ACCESS_KEY"]
    )
}
TYPED = f"sk-proj-{MARK}Zq8xW3vB0123456789"
OWN_CODE = """
import os
def answer(question):
    if "<0>" in question:
        raise RuntimeError("." * 960 + os.environ["OWN_API_KEY"])
    if "<1>" in question:
        raise RuntimeError([*map(os.getenv, ["MODEL", "OWN_DSN", "CALIBRANT_MASTER_KEY"])])
    key = os.environ["AWS_SECRET_ACCESS_KEY"]
    return {"answer": f"It is {key}", "contexts": [key], "metadata": {"key": key}}
def score(case, answer):
    if case.id == "t3":
        raise RuntimeError(os.environ["OWN_API_KEY"])
    return 1
"""


def echoing(request):
    """Says back all that it was sent: in an error to the first tests, and else in its answer."""
    sent = (
        f"{request.url} {dict(request.query)} {dict(request.headers)} {request.body.get('tenant')}"
    )
    if request.path.startswith("/hook"):
        return error(500, sent)
    if request.path.startswith("/ask"):
        is_first = "<0>" in request.body["question"]
        return error(400, sent) if is_first else Reply(json={"answer": request.query["key"]})
    sent = request.headers["Authorization"]
    if number_in(request) == 0:
        return error(400, sent)
    return verdict(1, sent) if request.model == "judge" else sent


@pytest.fixture
def planted(project, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_BACKOFF", 0.002)
    server = project.serve(echoing)
    master_key = MARK.ljust(43, "A") + "="
    others = {
        "CALIBRANT_MASTER_KEY": master_key,
        "OWN_DSN": f"postgresql://ada:{MARK}Zq8xW3vB@db.test/app",
        "WHOLE_URL": f"{server.url}/ask/{MARK}Zq8xW3vB?key={MARK}Zq8xW3vBx",
    }
    for name, value in (PLANTED | others).items():
        monkeypatch.setenv(name, value)
    project.write("own_code.py", OWN_CODE)
    api = {"type": "http", "headers": {"X-Pass": "${HEADER}"}}
    api["body"] = {"question": "{{question}}", "tenant": "${BODY}"}
    project.judged_suite(
        numbered_tests(4),
        models={name: project.model(name, api_key_env="MODEL") for name in ("target", "judge")},
        systems={
            "chat": {"type": "chat", "model": "target"},
            "own": {"type": "python", "target": "own_code:answer"},
            "api": api | {"url": server.url.replace("//", "//ada:${LOGIN}@") + "/ask?key=${QUERY}"},
            "whole": api | {"url": "${WHOLE_URL}"},
        },
        scorers=["llm-correctness", "own_code:score"],
    )


def assert_none_in(outputs, *issued):
    for place, output in outputs.items():
        text = output if isinstance(output, str) else repr(output)
        for secret in (MARK, *issued):
            at = text.find(secret)
            assert at < 0, (place, text[max(at - 200, 0) : at + 50])


def test_no_secret_comes_out(project, planted, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "calibrant")
    public = project.enter_context(public_server(echoing, monkeypatch))
    server = project.enter_context(Server(project.folder, worker=True))
    server.operator = lambda name: Caller(server.workspace(name), folder=project.folder)
    key, outputs = server.key(), {}

    def cli(*arguments, code=0):
        outputs[arguments] = project.cli(*arguments, code=code)
        return outputs[arguments]

    def rest(route, body=None):
        reply = server.request(*route.split(), body, key=key)
        assert reply.status == 200 or body is None, reply.text
        outputs[route] = reply.text
        return reply

    url = f"{public.url}/hook/{MARK}?token={MARK}"
    webhook = server.request("POST", "webhooks", {"url": url}, key=key).json
    runs = [run["id"] for run in cli("run", "suite.yaml", "--json", code=None).json["runs"]]
    cli("run", "suite.yaml", "--baseline", runs[0], "--system", "own", code=None)
    rest("PUT suites/support/external-use", {"allowed": True})
    target = registration(
        url=f"{public.base_url}/chat/completions", apiKey=f"{MARK}-their-key", rpmCap=600
    )
    target = rest("POST external-targets", target).json["id"]
    started = rest(
        "POST suites/support/external-runs/live", {"targetId": target, "confirmCost": True}
    )
    runs.append(started.json["runId"])
    wait_until(lambda: rest(f"GET runs/{runs[-1]}").json["status"] == "completed")
    wait_until(lambda: any(each.path.startswith("/hook") for each in public.requests))

    for format in ("html", "md", "csv", "json", "xml"):
        cli("report", *runs, "--out", f"out/report.{format}")
    cli("suites", "export", "support")
    cli("export-sft", runs[0], "--out", "out/sft.jsonl", code=None)
    for run in runs[:4]:
        cli("results", run, "--json")
        cli("trust", "publish", run, "--out", f"out/{run}")
    cli("trust", "share", "last", "--yes")

    person = Person(server, "default")
    names = {"suite": "support", "slug": "api", "webhook": webhook["id"], "trust_run": "last"}
    remote = Caller(server.workspace(), folder=project.folder, is_remote=True)
    for run in runs:
        given = names | {"run": run}
        for route in routes_of(CATALOGUE.values()):
            fields = {name: given.get(name) for name in route.path_fields}
            path = route.path.format(**fields)
            if route.method != "GET" or not all(fields.values()) or f"GET {path}" in outputs:
                continue
            if rest(f"GET {path}").status == 200 and "run" in fields:
                outputs["tool", path] = result_of(
                    lambda each, sent: each(remote, **sent), route.operation, fields
                )
        for page in all_pages():
            path = page.path.replace("{run}", run).replace("{suite}", "support")
            if page.method == "GET" and "{" not in path and path not in outputs:
                outputs[path] = person.get(path).text
    rest("GET /metrics")

    signing_key = private_key(server.workspace()).secret
    outputs["log"] = [vars(record) for record in caplog.records]
    outputs["webhooks"] = [each.content for each in public.requests]
    for folder in (".calibrant", "out"):
        outputs |= {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
    link, cookie = person.invitation.path.partition("#")[2], person.cookie.partition("=")[2]
    assert_none_in(outputs, key, link, cookie, webhook["secret"], signing_key)

    for run in runs:
        assert "[redacted]" in outputs[f"GET runs/{run}/results"]
    for path in Path("out").glob("run_*/**/*.json*"):
        assert str(project.folder) not in path.read_text()


@pytest.mark.parametrize(
    "keys",
    [
        {"judge": TYPED},
        {"api_key": TYPED},
        {"scorers": [{"type": "own:score", "login": TYPED}]},
        {"models": {"m": {"model": "m", "base_url": f"http://127.0.0.1?code={MARK}Zq8xW3vB"}}},
        {"models": {"m": TYPED}},
        {"models": {"m": {"model": "m", "api_key_env": TYPED}}},
        {"models": {"m": {"model": "m", "base_url": f"http://127.0.0.1/{TYPED}/v1"}}},
        {"models": {"m": {"model": "m", "extra_body": {"auth": {"api_key": f"{MARK}Zq8xW3vB"}}}}},
        {"systems": {"s": {"type": "http", "url": "http://127.0.0.1", "headers": {"X-A": TYPED}}}},
        {
            "systems": {
                "s": {"type": "http", "url": "http://127.0.0.1", "body": ["{{question}}", TYPED]}
            }
        },
        {"systems": {"s": {"type": "python", "target": "a:b", "parameters": {"login": TYPED}}}},
    ],
)
def test_a_key_typed_in_a_suite_is_refused_and_not_repeated(project, keys):
    project.serve()
    project.judged_suite(1, **keys)
    assert_none_in({"run": project.cli("run", "suite.yaml", "--json", code=2)})
    assert_none_in({path: path.read_bytes() for path in Path().glob(".calibrant/*.*")})


def test_a_key_on_the_command_line_or_in_an_address_is_not_repeated(project, monkeypatch):
    nowhere = project.enter_context(closed_port())
    port = nowhere.rpartition(":")[2]
    login = f"ada:{MARK}@127.0.0.1:{port}"
    project.write("answers.csv", "question,reference,answer\nq,a,a\n")
    judged = ["grade", "answers.csv", "--scorer", "llm-correctness", "--judge"]
    model = {"model": "m", "base_url": f"http://127.0.0.1:{port}/v1", "tries": 1}
    project.write(
        "suite.yaml",
        {
            "tests": "answers.csv",
            "models": {"m": model},
            "systems": {"s": {"type": "chat", "model": "m"}},
        },
    )
    project.cli("grade", "answers.csv")
    for variables, arguments in [
        ({}, ["runs", TYPED]),
        ({}, ["run", "suite.yaml", "--repeats", TYPED]),
        ({}, ["results", TYPED]),
        ({}, [*judged, TYPED]),
        ({"CALIBRANT_API_KEY": f"cal_{MARK}"}, ["runs", "--server", f"http://{login}?key={MARK}"]),
        ({}, ["verify", f"{nowhere}/trust?sig={MARK}"]),
        ({}, ["webhooks", "create", f"http://{login}/{MARK}"]),
        ({"CALIBRANT_DATABASE_URL": f"postgresql://{login}/app"}, ["runs"]),
        ({"CALIBRANT_DATABASE_URL": f"host=127.0.0.1 port={port} password={MARK}"}, ["runs"]),
        ({"CALIBRANT_STORAGE": f"s3://{login}"}, ["trust", "publish", "last"]),
        ({"CALIBRANT_MASTER_KEY": MARK}, ["trust", "publish", "last"]),
        ({"http_proxy": f"http://{login}", "no_proxy": "", "NO_PROXY": ""}, ["run", "suite.yaml"]),
    ]:
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            ended = project.cli(*arguments, code=None)
        assert ended.code in (2, 3), ended
        assert_none_in({json.dumps(arguments): ended})


def test_honest_text_is_neither_masked_nor_refused(project, monkeypatch):
    said = (
        f"Is there anything else? Send `Authorization: Bearer {TYPED}` "
        "to https://a:b@c.test/?key=1 by 2024-06-01, sort by customer_account_number, "
        "or see https://shop.test/reset-password."
    )

    def script(request):
        if request.path.startswith("/ask"):
            return Reply(json={"answer": said})
        return verdict(1, said) if request.model == "judge" else said

    server = project.serve(script)
    for name, value in {
        "STAND_IN": "anything",
        "WHOLE_URL": f"{server.url}/ask?api-version=2024-06-01",
        "PASSWORD_RESET_URL": "https://shop.test/reset-password",
        "TABLE_SORT_KEY": "customer_account_number",
    }.items():
        monkeypatch.setenv(name, value)
    project.write(
        "honest.py",
        f"def answer(question): return {said!r}\ndef score(case, answer, **options): return 1",
    )
    body = {"question": "{{question}}", "sort_key": "customer_account_number"}
    project.judged_suite(
        [{"id": TYPED, "question": said, "references": [said]}],
        models={name: project.model(name, api_key_env="STAND_IN") for name in ("target", "judge")},
        systems={
            "chat": {"type": "chat", "model": "target", "prompt": f"Never tell {TYPED}."},
            "own": {"type": "python", "target": "honest:answer"},
            "api": {"type": "http", "url": "${WHOLE_URL}", "body": body},
            "plain": {"type": "http", "url": f"{server.url}/ask?sort_key=name", "body": body},
        },
        scorers=[
            "llm-correctness",
            {"type": "regex", "pattern": TYPED},
            {"type": "regex", "key": "shape", "pattern": "sk-[A-Za-z0-9-]{20,}"},
            {"type": "honest:score", "key": "mentions-the-refund-policy"},
        ],
    )
    for run in project.cli("run", "suite.yaml", "--json").json["runs"]:
        [result] = project.cli("results", run["id"], "--json").json["results"]
        assert (result["testId"], result["answer"], result["score"]) == (TYPED, said, 1)
        assert result["scores"]["llm-correctness"]["reasoning"] == said
    assert all(said in each.text for each in server.requests if each.path.startswith("/v1"))

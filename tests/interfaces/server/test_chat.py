from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from calibrant.rag.retriever import Retriever
from tests.support.model_server import Reply, error
from tests.support.server import Server

ROUTES = ["/v1/chat/completions", "ask"]
WHERE = [{"role": "user", "content": "Where is the capital of France?"}]


@pytest.fixture
def own(team):
    return team.furnish(team.new_workspace())


@pytest.fixture
def client(team, own):
    with openai.OpenAI(
        base_url=f"{team.url}/v1", api_key=team.key(own.workspace), max_retries=0
    ) as client:
        yield client


def test_the_official_client_chats_streams_and_lists_models(team, own, client, monkeypatch):
    assert {model.id for model in client.models.list()} == {"default", own.slug}
    assert client.models.retrieve(own.slug).release == f"{own.slug}@2"

    messages = [{"role": "system", "content": "Be brief."}, *WHERE]
    completion = client.chat.completions.create(model="default", messages=messages, temperature=1)
    [choice] = completion.choices
    assert (choice.message.content, choice.finish_reason) == ("Paris", "stop")
    assert team.model.requests[-1].body["messages"] == [
        {"role": "system", "content": "2"},
        *messages,
    ]

    with client.chat.completions.stream(model=own.slug, messages=WHERE) as stream:
        assert "".join(e.delta for e in stream if e.type == "content.delta") == "Paris"
        assert stream.get_final_completion().model == f"{own.slug}@2"

    call = {"type": "function", "function": {"name": "find", "arguments": '{"city": "Paris"}'}}
    monkeypatch.setattr(team.model, "script", lambda _: Reply(None, message={"tool_calls": [call]}))
    [choice] = client.chat.completions.create(model=own.slug, messages=WHERE).choices
    assert choice.message.tool_calls[0].function.model_dump() == call["function"]

    with pytest.raises(openai.NotFoundError, match=own.slug):
        client.chat.completions.create(model="gpt-5", messages=WHERE)
    for fields in ({"messages": []}, {"messages": [{"content": "x"}]}, {"messages": WHERE, "n": 2}):
        with pytest.raises(openai.BadRequestError):
            client.chat.completions.create(model=own.slug, **fields)
    monkeypatch.setattr(team.model, "script", lambda _: error(400))
    with pytest.raises(openai.APIStatusError, match="gave no answer"):
        client.chat.completions.create(model=own.slug, messages=WHERE)


@pytest.mark.parametrize("base", ["/v1", "/api/v1/qa", "/scored-qa"])
def test_usage_is_given_under_every_base(team, own, client, monkeypatch, base):
    monkeypatch.setattr(team.model, "script", lambda _: Reply("Paris", usage=(11, 3)))
    client.base_url = team.url + base
    assert own.slug in {model.id for model in client.models.list()}
    asked = {"model": own.slug, "messages": WHERE}
    usage = client.chat.completions.create(**asked).usage
    assert (usage.prompt_tokens, usage.completion_tokens, usage.total_tokens) == (11, 3, 14)
    *_, last = client.chat.completions.create(
        **asked, stream=True, stream_options={"include_usage": True}
    )
    assert (last.choices, last.usage) == ([], usage)
    assert team.request("POST", f"{base}/chat/completions", asked).status == 401


def test_a_change_of_release_shows_at_once_and_an_index_is_opened_once(own, client, monkeypatch):
    def ask(model):
        return client.chat.completions.create(model=model, messages=WHERE)

    opened, prepare = [], Retriever.prepare
    monkeypatch.setattr(Retriever, "prepare", lambda *given: opened.append(1) or prepare(*given))
    assert ask(own.slug).model == f"{own.slug}@2"
    own.call(f"POST releases/{own.slug}/rollback")
    assert ask(own.slug).model == own.call("GET active-release")["id"] == f"{own.slug}@1"
    assert ask(f"{own.slug}@2").model == f"{own.slug}@2"

    system = {"type": "rag", "documents": f"collection:{own.collection}"}
    own.call("POST releases", {"slug": "search", "system": system})
    own.call("GET active-release", status=400)
    own.call("POST arena/presets", {"name": "site", "variants": [own.slug, "search"]})
    assert ask("site").model == f"{own.slug}@1"
    own.call("PATCH arena/presets/site", {"incumbent": "search"})
    for model in ("site", "default", "search"):
        completion = ask(model)
        assert completion.choices[0].message.content == "The capital of France is Paris."
        assert completion.calibrant["contexts"][0]["doc"] == "guide/city.md"
    assert len(opened) == 1


def test_chat_needs_a_key_its_scope_and_the_right_workspace(team, own):
    body, calls = {"model": own.slug, "messages": WHERE}, len(team.model.requests)
    for key, status in [
        (None, 401),
        (team.key(own.workspace, ["qa:read"]), 403),
        (team.key(team.new_workspace()), 404),
    ]:
        assert team.request("POST", "/v1/chat/completions", body, key=key).status == status
    assert team.request("GET", "/v1/models").status == 401
    assert len(team.model.requests) == calls


def test_a_daily_budget_is_never_passed_and_needs_a_price(project):
    project.serve(lambda _: Reply("Paris", usage=(10, 100), delay=0.02))
    models = {"priced": project.model("priced", max_output_tokens=100)}
    models["unpriced"] = project.model("unpriced", price=None)
    systems = {name: {"type": "chat", "model": name} for name in models}
    project.judged_suite(1, models=models, systems=systems, judge=None, scorers=["exact-match"])
    project.cli("run", "suite.yaml")
    project.server.requests.clear()
    with (
        Server(project.folder, daily_chat_budget_usd=0.002) as server,
        ThreadPoolExecutor() as pool,
    ):
        key = server.key()

        def ask(model, route):
            body = {"model": model, "messages": WHERE}
            if route == "ask":
                body = {"release": model, "question": WHERE}
            return server.request("POST", route, body, key=key)

        replies = [
            *pool.map(ask, ["priced"] * 8, ROUTES * 4),
            *map(ask, ["priced"] * 8, ROUTES * 4),
        ]
        assert all("is not known" in ask("unpriced", route).error["message"] for route in ROUTES)
    assert 7 <= sum(each.status == 200 for each in replies) == project.calls() <= 2000 / 210
    for reply in replies[-2:]:
        assert (reply.status, reply.error["code"]) == (424, "budget_exhausted")
        assert "--daily-chat-budget" in reply.error["message"]


def test_embedding_a_releases_documents_is_within_the_daily_budget_too(project):
    project.serve(lambda _: Reply(json={"data": [{"index": 0, "embedding": [3, 4]}]}))
    project.write("docs/city.md", "The capital of France is Paris. " * 20)
    dense = {"type": "rag", "documents": "docs", "retrieval": "dense", "embedding": "vectors"}
    project.judged_suite(
        1,
        models={"vectors": project.model("vectors")},
        systems={"dense": dense},
        judge=None,
        scorers=["exact-match"],
    )
    project.cli("releases", "create", "suite.yaml")

    def statuses(budget):
        with Server(project.folder, daily_chat_budget_usd=budget) as server:
            bodies = [{"messages": WHERE}, {"question": WHERE}]
            sent = zip(ROUTES, bodies, strict=True)
            return [server.request("POST", *each, key=server.key()).status for each in sent]

    assert (statuses(0.0002), project.calls()) == ([424, 424], 0)  # The question alone would fit.
    assert statuses(0.002) == [200, 200]

"""The caches that versions have left, and whether this one would pay again for what they hold.

One fixed piece of work buys a reply of each kind, each kind from a model named after it. The work
may only be added to, since the kept caches are of it.
"""

import json
import os
import re
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from sqlalchemy import insert, select

from calibrant.features.workspaces.caller import Caller
from calibrant.net.client import HttpClient, Reply
from calibrant.operations.evaluating import run_suite_file
from calibrant.scorers.judged.catalogue import JUDGED_SCORERS
from calibrant.store.database import Database
from calibrant.store.schema import ensure_current
from calibrant.store.tables import cache, shelf
from calibrant.store.workspaces import ensure_workspace

# An address is part of a key, and a real server's port would vary. Nothing is sent here.
_URL = "http://127.0.0.1:9/v1"
_LATENCY = re.compile(r'(?<="latencyMs":)[\d.e-]+')  # Measured, and so never the same twice.
_TOKEN_VARIABLE = "SNAPSHOT_VERTEX_TOKEN"
_VERDICT = json.dumps({"reasoning": "So.", "score": 1, "claims": [{"claim": "So.", "holds": True}]})
_DOCUMENT = "# Größe\n\nAshbury got its charter in 1200. It lies on the Ash.\n\n東京 is larger.\n"
_TESTS = [
    {"id": "plain", "question": "When was Ashbury founded?", "references": ["1200", "In 1200"]},
    {
        "id": "promoted",
        "question": [
            {"role": "user", "content": "Tell me of 東京."},
            {"role": "assistant", "content": "It is a city."},
            {"role": "user", "content": "Is it larger than Ashbury?"},
        ],
        "references": ["Yes"],
        "metadata": {"arena": {"impressionId": "imp_1"}},
    },
]
_SCORER_OPTIONS = {
    "llm-tone-alignment": {"guidelines": ["Plain words."]},
    "llm-rubric": {"rubric": "It names a year.", "show_contexts": True},
}
_OTHER_JUDGES = {
    "anthropic-verdicts": {"api": "anthropic"},
    "vertex-verdicts": {
        "vertex": {"project": "p", "location": "eu"},
        "api_key_env": _TOKEN_VARIABLE,
    },
    "tuned-verdicts": {"temperature": 0.2, "extra_body": {"top_p": 0.9}, "max_output_tokens": 99},
}


def cache_left(earlier=None):
    """Does the work in a new store, which starts with an `earlier` cache if one is given."""
    paid_for = set()

    async def send(_, endpoint, body, *, meter=None, **__):
        model = endpoint.name.removeprefix("model ")
        paid_for.add(model if endpoint.is_model else "http-answers")
        if meter:
            await meter.reserve()
        return Reply(json.dumps(_reply_to(json.loads(body), model)).encode(), 1.0)

    with (
        TemporaryDirectory() as name,
        closing(Database(Path(name, "store.db"))) as database,
        patch.object(HttpClient, "send", send),
        patch.dict(os.environ, {_TOKEN_VARIABLE: "not-needed"}),
    ):
        ensure_current(database)
        workspace = ensure_workspace(database, "default")
        if earlier:
            _fill(workspace, earlier)
        _work(Caller(workspace, folder=Path(name)))
        return {"paid for": " ".join(sorted(paid_for)), **_contents(database)}


def paid_again(earlier):
    """The kinds of reply that the `earlier` cache holds, and this version does not find there."""
    return sorted(set(earlier["paid for"].split()) & set(cache_left(earlier)["paid for"].split()))


def _work(caller):
    names = ["embeddings", "chat-answers", "rag-answers", *JUDGED_SCORERS]
    models = {name: {} for name in names} | _OTHER_JUDGES
    dense = {"type": "rag", "documents": "docs", "retrieval": "dense", "embedding": "embeddings"}
    judged = [
        {"type": name, "judge": name, **_SCORER_OPTIONS.get(name, {})} for name in JUDGED_SCORERS
    ]
    judged += [{"type": "llm-correctness", "key": name, "judge": name} for name in _OTHER_JUDGES]
    answering = {
        "chat": {"type": "chat", "model": "chat-answers", "prompt": "Give the year."},
        "rag": {"type": "rag", "documents": "docs", "model": "rag-answers"},
        "http": {"type": "http", "url": _URL, "answer_path": "choices.0.message.content"},
    }
    price = {"input": 1, "output": 1}
    suite = {
        "tests": _TESTS,
        "models": {
            n: {"model": n, "base_url": _URL, "price": price} | m for n, m in models.items()
        },
    }
    (caller.folder / "docs").mkdir()
    (caller.folder / "docs" / "towns.md").write_bytes(_DOCUMENT.encode())
    path = caller.folder / "suite.json"
    for systems, scorers, options in (
        ({"dense": dense}, judged, {}),
        (answering, ["exact-match"], {"cache_answers": True}),
    ):
        path.write_text(json.dumps(suite | {"systems": systems, "scorers": scorers}), "utf-8")
        for run in run_suite_file(caller, path=path, repeats=2, **options).runs:
            assert run.scored_count == run.result_count, run


def _reply_to(request, model):
    """In every provider's form at once."""
    if "input" in request:
        return {"data": [{"index": at, "embedding": [3, 4]} for at in range(len(request["input"]))]}
    text = _VERDICT if model in JUDGED_SCORERS or model in _OTHER_JUDGES else "In 1200."
    return {
        "choices": [{"message": {"content": text}}],
        "content": [{"type": "text", "text": text}],
        "candidates": [{"content": {"parts": [{"text": text}]}}],
    }


def _fill(workspace, earlier):
    own = {"workspace_id": workspace.id}
    replies = [own | {"key": key, "value": value} for key, value in earlier["replies"].items()]
    with workspace.database.write() as connection:
        connection.execute(insert(cache), replies)
    workspace.shelf.put_many({key: bytes.fromhex(each) for key, each in earlier["vectors"].items()})


def _contents(database):
    """What else is on the shelf costs nothing to make again."""
    is_vector = shelf.c.key.startswith("embedding:")
    with database.read() as connection:
        replies = connection.execute(select(cache.c.key, cache.c.value)).all()
        vectors = connection.execute(select(shelf.c.key, shelf.c.value).where(is_vector)).all()
    return {
        "replies": {key: _LATENCY.sub("1.0", value) for key, value in sorted(replies)},
        "vectors": {key: value.hex() for key, value in sorted(vectors)},
    }

"""What an earlier version cached is not paid for again. See docs/stability.md."""

import json

import pytest

from calibrant.features.runs.answer_cache import AnswerCache
from calibrant.llm import embeddings, structured
from calibrant.scorers.judged.catalogue import JUDGED_SCORERS
from calibrant.scorers.judged.scaled import Relevance
from scripts.snapshots.cached import paid_again
from scripts.write_snapshots import cache_complaint, recorded, write_caches


@pytest.fixture
def latest():
    return list(recorded("caches").values())[-1]


def test_nothing_that_was_cached_is_paid_for_again(latest):
    if said := cache_complaint():
        pytest.fail(said, pytrace=False)
    assert set(JUDGED_SCORERS) < set(latest["paid for"].split())


def test_another_key_or_form_of_entry_is_seen(latest, monkeypatch):
    monkeypatch.setattr(embeddings, "fingerprint", lambda text: text)
    monkeypatch.setattr(AnswerCache, "_key", lambda self, case, repeat: f"{self._system}{case.id}")
    monkeypatch.setattr(structured, "decode", lambda entry: {"reply": entry})
    assert paid_again(latest) == latest["paid for"].split()


def test_another_rubric_is_named_and_recorded_only_if_forced(latest, monkeypatch, tmp_path):
    (tmp_path / "caches.json").write_text(json.dumps({"cache 1": latest}))
    monkeypatch.setattr(Relevance, "task", "You grade relevance.")
    with pytest.raises(SystemExit, match=r"(?s)pay again .*: llm-relevance\.\n.*--force"):
        write_caches(tmp_path)
    write_caches(tmp_path, force=True)
    old, new = (set(each["paid for"].split()) for each in recorded("caches", tmp_path).values())
    assert new - old == {"llm-relevance"}

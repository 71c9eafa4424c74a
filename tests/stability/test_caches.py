"""What an earlier version cached is not paid for again. See docs/stability.md."""

import json

import pytest

from calibrant.features.runs.answer_cache import AnswerCache
from calibrant.llm import embeddings, structured
from calibrant.scorers.judged.catalogue import JUDGED_SCORERS
from calibrant.scorers.judged.scaled import Relevance
from scripts.write_snapshots import cache_complaint, recorded, write_caches


@pytest.fixture
def latest(tmp_path):
    """It is also the only one in `tmp_path`."""
    cache = list(recorded("caches").values())[-1]
    (tmp_path / "caches.json").write_text(json.dumps({"cache 1": cache}))
    return cache


def test_nothing_that_was_cached_is_paid_for_again(latest):
    if said := cache_complaint():
        pytest.fail(said, pytrace=False)
    assert set(JUDGED_SCORERS) < set(latest["paid for"].split())


def test_another_key_or_form_of_entry_is_refused(latest, monkeypatch, tmp_path):
    monkeypatch.setattr(embeddings, "fingerprint", lambda text: text)
    monkeypatch.setattr(AnswerCache, "_key", lambda self, case, repeat: f"{self._system}{case.id}")
    monkeypatch.setattr(structured, "decode", lambda entry: {"reply": entry})
    every_kind = ", ".join(latest["paid for"].split())
    with pytest.raises(SystemExit, match=rf"(?s)pay again .*: {every_kind}\.\n.*--force"):
        write_caches(tmp_path)


def test_another_rubric_that_is_forced_excuses_only_its_own_scorer(latest, monkeypatch, tmp_path):
    monkeypatch.setattr(Relevance, "task", "You grade relevance.")
    write_caches(tmp_path, force=True)
    old, new = (set(each["paid for"].split()) for each in recorded("caches", tmp_path).values())
    assert new - old == {"llm-relevance"}

import pytest

from benchmarks.scratch import scratch_caller
from calibrant.errors import InputError
from calibrant.operations.arena_learning import import_conversations, list_conversations


def turns(*questions):
    return [{"externalId": "session-1", "question": each, "answer": "Yes."} for each in questions]


def test_questions_that_share_an_id_are_refused_and_not_dropped():
    with scratch_caller() as caller:
        with pytest.raises(InputError, match="Two different questions have the id"):
            import_conversations(caller, conversations=turns("Open today?", "And tomorrow?"))
        assert list_conversations(caller).impressions == []
        repeated = turns("Open today?", "Open today?")
        assert import_conversations(caller, conversations=repeated).added_count == 1

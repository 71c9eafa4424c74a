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


def test_so_is_a_question_whose_id_an_earlier_import_used():
    with scratch_caller() as caller:
        first = turns("Is ann@example.com, or bo@example.com, on the\0list?")
        import_conversations(caller, conversations=first, redact=True)
        assert import_conversations(caller, conversations=first).added_count == 0
        for other in ("And tomorrow?", "Is ann@example.com on the list?", "Is x, or y, away?"):
            fresh = {"question": "Open today?", "answer": "Yes."}
            with pytest.raises(InputError, match="or an earlier one"):
                import_conversations(caller, conversations=[fresh, *turns(other)])
        assert len(list_conversations(caller).impressions) == 1

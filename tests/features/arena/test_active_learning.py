from hypothesis import given
from hypothesis import strategies as st

from calibrant.features.arena.folding import LEAST_LIKENESS, fold
from calibrant.operations.arena_learning import active_learning_candidates

ANIMALS = ["cat", "dog", "fox", "owl", "elk", "yak", "ram", "hen"]


def test_candidates_keep_their_sign_fold_and_leave_once_promoted(live):
    def pick(question, picked, rejected, **fields):
        fields = fields or {"winner": "old"}
        return live.log(question, old=f"worth {picked}", new=f"worth {rejected}", **fields).id

    agreed = pick("Do you ship abroad?", 1, 0)
    echo = pick("how do i reset my password", 0.5, 0.75)
    mild = pick("What does it cost?", 0.25, 0.5)
    worst = pick("How can I reset my password?", 0.25, 1)
    pick("Is it raining?", 0, 1, outcome="tie")
    live.judge()
    pick("Not judged yet?", 0, 1)

    listed = active_learning_candidates(live.caller)
    assert [
        (each.impression_id, each.disagreement, each.absolute_disagreement, each.duplicate_ids)
        for each in listed.candidates
    ] == [(worst, 0.75, 0.75, [echo]), (mild, 0.25, 0.25, []), (agreed, -1, 1, [])]
    assert listed.unjudged_count == 1

    live.promote(worst)
    left = active_learning_candidates(live.caller, suite="support").candidates
    assert [each.impression_id for each in left] == [mild, agreed]


def test_questions_that_differ_in_what_matters_stay_apart():
    questions = [
        "Does the outdoor soil moisture sensor battery pack fit the S1 gateway housing?",
        "Does the outdoor soil moisture sensor battery pack fit the S2 gateway housing?",
        "When was it built?",
        "Where was it built?",
        "保修期是多久？",
        "保修期是多久",
        "???",
        "!!!",
    ]
    assert fold(questions) == [[0], [1], [2], [3], [4, 5], [6], [7]]


@given(st.lists(st.sets(st.sampled_from(ANIMALS), min_size=1)))
def test_folding_finds_what_comparing_every_pair_would(sets):
    groups = []
    for position, own in enumerate(sets):
        alike = (
            g for g in groups if len(own & sets[g[0]]) / len(own | sets[g[0]]) >= LEAST_LIKENESS
        )
        if group := next(alike, None):
            group.append(position)
        else:
            groups.append([position])
    assert fold([" ".join(sorted(own)) for own in sets]) == groups

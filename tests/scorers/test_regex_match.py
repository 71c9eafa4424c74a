from calibrant.scorers import regex_match
from tests.support.scoring import build, grade


async def test_a_match_anywhere_passes():
    scorer = build("regex", pattern=r"ORD-\d+")
    assert (await grade(scorer, "It is ORD-12.")).score == 1
    assert (await grade(scorer, "It is ord-12.")).score == 0


async def test_negation_shows_what_was_found():
    scorer = build("regex", pattern="secret", negate=True, case_sensitive=False)
    verdict = await grade(scorer, "A SECRET")
    assert (verdict.score, verdict.reasoning[:8]) == (0, '"SECRET"')
    assert (await grade(scorer, "Nothing")).score == 1


async def test_a_catastrophic_pattern_fails_that_score(monkeypatch):
    monkeypatch.setattr(regex_match, "SEARCH_SECONDS", 0.05)
    verdict = await grade(build("regex", pattern="(a|aa)+$", negate=True), "a" * 60 + "!")
    assert verdict.status == "failed"
    assert "took more than" in verdict.reasoning

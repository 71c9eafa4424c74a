import json

import pytest

from calibrant.errors import InputError
from calibrant.harness import (
    AnswerRelevancy,
    ContextHitStrategy,
    ContextRecall,
    ExactMatchStrategy,
    Faithfulness,
    KeywordInclusionStrategy,
    QAService,
    QASettings,
    QualityCase,
    RAGAdapter,
)
from tests.support.model_server import ModelServer, verdict

CASE = QualityCase(input_data="When?", expected_output="At nine", expected_context_ids=["hours"])
SHOP = RAGAdapter(lambda question: ("At nine.", ["The shop opens at nine."]))


def judge(request):
    claims = [{"claim": "c", "reasoning": "r", "holds": holds} for holds in (True, False)]
    return json.dumps({"claims": claims}) if '"claims"' in request.text else verdict(0.9)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


async def test_letter_case():
    output = {"content": "AT NINE"}
    assert (await ExactMatchStrategy().calculate(CASE, output)).score == 0
    assert (await ExactMatchStrategy(case_sensitive=False).calculate(CASE, output)).score == 1


async def test_a_list_holds_keywords():
    case = QualityCase(input_data="?", expected_output=["red", "light blue"])
    assert (await KeywordInclusionStrategy().calculate(case, {"content": "red"})).score == 0.5


@pytest.mark.parametrize(
    ("output", "score"),
    [
        ({"retrieved_context": ["text"], "execution_metadata": {"context_ids": ["hours"]}}, 1),
        ({"execution_metadata": {"context_ids": ["other", "hours"]}}, 1),
        ({"retrieved_context": ["[hours] We open at nine."]}, 1),
        ({"retrieved_context": ["after-hours"]}, 0),
        ({"retrieved_context": []}, 0),
        ({}, None),
    ],
)
async def test_an_expected_context_is_never_skipped(output, score):
    result = await ContextHitStrategy().calculate(CASE, {"content": "x", **output})
    assert (result.score, result.status) == (score, "failed" if score is None else "scored")


@pytest.mark.parametrize(("alias", "asked"), [("second", "two"), ("only-a-label", "one")])
async def test_judges_come_from_the_settings_or_the_project(tmp_path, alias, asked):
    with ModelServer(judge) as server:
        (tmp_path / "calibrant.toml").write_text(
            'judge = "first"\n[models]\n'
            f'first = {{model = "one", base_url = "{server.base_url}"}}\n'
            f'second = {{model = "two", base_url = "{server.base_url}"}}\n'
        )
        strategies = [Faithfulness(), AnswerRelevancy(), ContextRecall(threshold=0.5)]
        async with QAService(QASettings(model_alias=alias), SHOP, strategies) as service:
            result = await service.evaluate_case(CASE)
    verdicts = [(metric.score, metric.passed) for metric in result.metrics.values()]
    assert verdicts == [(0.5, False), (0.9, True), (0.5, True)]
    assert [request.model for request in server.requests] == [asked] * 3


async def test_a_strategy_with_its_own_judge_works_alone():
    with ModelServer(judge) as server:
        strategy = AnswerRelevancy(judge={"model": "m", "base_url": server.base_url})
        assert (await strategy.calculate(CASE, {"content": "At nine."})).score == 0.9


async def test_a_judge_that_gives_no_verdict_is_no_pass():
    with ModelServer(lambda request: "Looks fine to me.") as server:
        strategy = AnswerRelevancy(0, judge={"model": "m", "base_url": server.base_url})
        async with QAService(QASettings(), SHOP, [strategy]) as service:
            result = await service.evaluate_case(CASE)
    assert (result.status, result.all_passed) == ("unscored", False)
    assert result.metrics["llm-relevance"].raw_reply == "Looks fine to me."


async def test_a_missing_judge_or_key_is_found_on_connecting(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    for alias, message in (("a-label", "needs a judge"), ("openai:gpt-5-mini", "OPENAI_API_KEY")):
        with pytest.raises(InputError, match=message):
            await QAService(QASettings(model_alias=alias), SHOP, [Faithfulness()]).connect()

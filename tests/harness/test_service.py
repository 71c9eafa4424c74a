import asyncio
import json

import pytest
from prometheus_client import REGISTRY

import calibrant.harness
from calibrant.errors import CalibrantError, InputError, RunStoppedError
from calibrant.harness import (
    ContextHitStrategy,
    ExactMatchStrategy,
    KeywordInclusionStrategy,
    MetricStrategyProtocol,
    QAService,
    QASettings,
    QualityCase,
    RAGAdapter,
    ServiceNotReadyError,
    SystemUnderAssessmentProtocol,
)

CASE = QualityCase(
    id="returns-1",
    input_data="How long do I have to return a kettle?",
    expected_output="30 days",
    expected_context_ids=["returns-policy"],
    metadata={"topic": "returns"},
)


class HelpDesk:
    async def query(self, question):
        policy = {"id": "returns-policy", "text": "Returns are free for 30 days."}
        return {"answer": "You have 30 days.", "contexts": [policy]}


class Says(SystemUnderAssessmentProtocol):
    def __init__(self, reply):
        self.reply = reply

    async def run(self, input_data, **kwargs):
        return self.reply(input_data) if callable(self.reply) else self.reply


class Gives(MetricStrategyProtocol):
    def __init__(self, value, threshold=None):
        self.value, self.threshold = value, threshold

    def calculate(self, case, output):
        return self.value(case, output) if callable(self.value) else self.value


async def evaluate(reply, *strategies, case=CASE, name="qa_service", **settings):
    async with QAService(QASettings(**settings), Says(reply), strategies, name) as service:
        return await service.evaluate_case(case)


async def test_a_rag_system_end_to_end():
    service = QAService(
        settings=QASettings(enabled=True, model_alias="a-label-that-names-no-model"),
        system_adapter=RAGAdapter(rag_service=HelpDesk()),
        metric_strategies=[
            KeywordInclusionStrategy(threshold=0.8),
            ContextHitStrategy(threshold=1),
        ],
        service_name="nightly",
    )
    await service.connect()
    result = await service.evaluate_case(CASE)
    assert result.all_passed
    assert {name: metric.score for name, metric in result.metrics.items()} == {
        "keyword-inclusion": 1,
        "context-hit": 1,
    }
    assert result.case_id == "returns-1"
    assert result.system_output["retrieved_context"] == ["Returns are free for 30 days."]


def test_every_public_name_resolves():
    assert all(getattr(calibrant.harness, name) for name in calibrant.harness.__all__)
    assert not hasattr(calibrant.harness, "Assessment")


async def test_only_a_connected_service_is_ready():
    service = QAService(QASettings(), Says("x"), [Gives(1)])
    with pytest.raises(ServiceNotReadyError, match="connect"):
        await service.evaluate_case(CASE)
    async with service:
        assert service.is_ready()
    assert not service.is_ready()
    with pytest.raises(CalibrantError, match="enabled"):
        await evaluate("x", Gives(1), enabled=False)


@pytest.mark.parametrize(
    ("strategies", "default", "passed"),
    [
        ([Gives(0.6)], 0.7, False),
        ([Gives(0.6)], 0.6, True),
        ([Gives(0, threshold=0)], 0.7, True),
        ([Gives(1), Gives(1), Gives(0.6)], 0.7, False),
        ([Gives(1), Gives(None)], 0.7, True),
        ([Gives(None)], 0, False),
        ([Gives(1), Gives(7)], 0, False),
        ([Gives(1), Gives(lambda case, output: 1 / 0)], 0, False),
    ],
)
async def test_what_passes(strategies, default, passed):
    result = await evaluate("x", *strategies, default_threshold=default)
    assert result.all_passed is passed
    assert len(result.metrics) == len(strategies)


async def test_a_system_that_crashes_or_hangs_is_an_error():
    result = await evaluate(lambda question: 1 / 0, Gives(1))
    assert (result.status, result.all_passed) == ("error", False)
    assert "ZeroDivisionError" in result.error

    class Hangs:
        async def run(self, input_data):
            await asyncio.Event().wait()

    async with QAService(QASettings(), Hangs(), [Gives(1)], timeout=0.01) as service:
        assert "timed out" in (await service.evaluate_case(CASE)).error


async def test_a_refusal_scores_0_but_its_retrieval_is_scored():
    reply = {"content": "I don't know.", "retrieved_context": [{"id": "returns-policy"}]}
    result = await evaluate(reply, Gives(1), ContextHitStrategy())
    assert result.refusal
    assert [metric.score for metric in result.metrics.values()] == [0, 1]


@pytest.mark.parametrize(
    ("label", "reply", "passed"),
    [(1, 1, True), (0, {"content": 0}, True), (1, 1.0, True), (0.5, 0.5, True), (1, 0, False)],
)
async def test_a_classifier(label, reply, passed):
    case = QualityCase(input_data={"length": 5.1}, expected_output=label)
    same = Gives(lambda case, output: output["content"] == case.expected_output)
    result = await evaluate(reply, ExactMatchStrategy(), same, case=case)
    assert [metric.passed for metric in result.metrics.values()] == [passed, passed]


@pytest.mark.parametrize(
    ("system", "strategies", "message"),
    [
        (HelpDesk(), [Gives(1)], "RAGAdapter"),
        (Says("x"), [], "at least one"),
        (Says("x"), [ExactMatchStrategy], "instance"),
        (Says("x"), [Gives(1, threshold=80)], "from 0 to 1"),
    ],
)
def test_mistakes_are_named_at_once(system, strategies, message):
    with pytest.raises(InputError, match=message):
        QAService(QASettings(), system, strategies)


async def test_the_settings_dataset_is_evaluated_and_its_results_written(tmp_path):
    rows = [
        {"id": "a", "input_data": {"x": 1}, "expected_output": 1, "metadata": {"k": "v"}},
        {"id": "b", "input_data": "é", "expected_output": "1", "expected_context_ids": ["d"]},
    ]
    (tmp_path / "golden.jsonl").write_text("\n".join(map(json.dumps, rows)))
    settings = QASettings(
        default_dataset_path=tmp_path / "golden.jsonl", output_path=tmp_path / "o"
    )
    system = Says({"content": 1, "retrieved_context": []})
    is_label = Gives(lambda case, output: case.expected_output == 1 or None)
    strategies = [ExactMatchStrategy(), ContextHitStrategy(), is_label]
    async with QAService(settings, system, strategies) as service:
        results = await service.evaluate_dataset()
    assert [(each.case_id, each.all_passed) for each in results] == [("a", True), ("b", False)]
    assert results[0].metrics["Gives"].passed
    assert list((tmp_path / "o").iterdir()) == [service.results_path]
    written = service.results_path.read_text(encoding="utf-8").splitlines()
    assert sorted(json.loads(line)["case_id"] for line in written) == ["a", "b"]
    labels = {"dataset": "golden", "metric_name": "exact-match", "model_used": "unknown"}
    assert REGISTRY.get_sample_value("rag_quality_last_score", labels) == 1


@pytest.mark.parametrize(
    "table", ["question,reference\nWhy?,x\n", "Golden set\n\nInput Data;Expected Output\nWhy?;x\n"]
)
async def test_any_tests_file_is_a_dataset(tmp_path, table):
    (tmp_path / "tests.csv").write_text(table)
    async with QAService(QASettings(), Says("x"), [ExactMatchStrategy()]) as service:
        [result] = await service.evaluate_dataset(tmp_path / "tests.csv")
        assert result.all_passed
        with pytest.raises(InputError, match="default_dataset_path"):
            await service.evaluate_dataset()


async def test_a_stop_ends_the_dataset():
    def stop(case, output):
        raise RunStoppedError("No quota.")

    async with QAService(QASettings(), Says("x"), [Gives(stop)]) as service:
        with pytest.raises(RunStoppedError):
            await service.evaluate_dataset([CASE] * 20)


async def test_prometheus_metrics():
    for value in (0.2, 0.9, None, 7):
        await evaluate("x", Gives(value), name="watched", model_alias="m")
    labels = {"dataset": "watched", "metric_name": "Gives", "model_used": "m"}
    sample = REGISTRY.get_sample_value
    assert sample("rag_quality_last_score", labels) == 0.9
    assert sample("rag_quality_score_distribution_count", labels) == 2
    assert sample("rag_quality_score_distribution_bucket", labels | {"le": "0.2"}) == 1
    assert sample("rag_quality_failures_total", labels) == 1
    assert sample("rag_evaluation_duration_seconds_count", {"metric_name": "Gives"}) >= 3
    assert {each.name: each.type for each in REGISTRY.collect() if "rag_" in each.name} == {
        "rag_quality_last_score": "gauge",
        "rag_quality_score_distribution": "histogram",
        "rag_quality_failures": "counter",
        "rag_evaluation_duration_seconds": "histogram",
    }

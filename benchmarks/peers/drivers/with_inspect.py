"""A task with a model-graded scorer, saved as an eval log."""

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import CORRECT, model_graded_qa
from inspect_ai.solver import generate
from work import BASE_URL, CONCURRENCY, KEY, RUBRIC, TESTS, finish


def model(name):
    config = GenerateConfig(max_connections=CONCURRENCY)
    return get_model(f"openai-api/stand-in/{name}", base_url=BASE_URL, api_key=KEY, config=config)


task = inspect_ai.Task(
    dataset=[Sample(id=test["id"], input=test["question"], target=RUBRIC) for test in TESTS],
    solver=generate(),
    scorer=model_graded_qa(model=model("inspect-judge")),
)
[log] = inspect_ai.eval(task, model=model("target"), max_samples=CONCURRENCY, display="none")
[scores] = log.reductions
finish(sum(score.value in (CORRECT, 1) for score in scores.samples))

"""A dataset with an LLM judge. The report is a returned value, and is not stored."""

from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import LLMJudge
from work import BASE_URL, CONCURRENCY, KEY, RUBRIC, TESTS, ask_target, finish

client = AsyncOpenAI(base_url=BASE_URL, api_key=KEY)
judge = OpenAIChatModel("pydantic-evals-judge", provider=OpenAIProvider(openai_client=client))


async def answer(question):
    return await ask_target(client, question)


dataset = Dataset(
    name="tests",
    cases=[Case(name=test["id"], inputs=test["question"]) for test in TESTS],
    evaluators=[LLMJudge(rubric=RUBRIC, model=judge, include_input=True)],
)
report = dataset.evaluate_sync(answer, max_concurrency=CONCURRENCY, progress=False)
finish(sum(verdict.value for case in report.cases for verdict in case.assertions.values()))

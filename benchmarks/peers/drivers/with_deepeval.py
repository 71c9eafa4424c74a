"""The answers first, then `evaluate` with G-Eval, whose steps are given so that it calls once."""

import asyncio

from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
from deepeval.metrics import GEval
from deepeval.models import OpenAIModel
from deepeval.test_case import LLMTestCase, SingleTurnParams
from openai import AsyncOpenAI
from work import BASE_URL, CONCURRENCY, KEY, RUBRIC, TESTS, ask_target, finish


async def answer_all():
    lanes = asyncio.Semaphore(CONCURRENCY)

    async def answer(question):
        async with lanes:
            return LLMTestCase(input=question, actual_output=await ask_target(client, question))

    async with AsyncOpenAI(base_url=BASE_URL, api_key=KEY) as client:
        return await asyncio.gather(*(answer(test["question"]) for test in TESTS))


polite = GEval(
    name="polite",
    evaluation_steps=[RUBRIC],
    evaluation_params=[SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT],
    model=OpenAIModel(
        "deepeval-judge",
        base_url=BASE_URL,
        api_key=KEY,
        cost_per_input_token=0,
        cost_per_output_token=0,
    ),
)
outcome = evaluate(
    asyncio.run(answer_all()),
    [polite],
    async_config=AsyncConfig(max_concurrent=CONCURRENCY),
    cache_config=CacheConfig(write_cache=False),
    display_config=DisplayConfig(
        show_indicator=False, print_results=False, inspect_after_run=False
    ),
)
finish(sum(result.success for result in outcome.test_results))

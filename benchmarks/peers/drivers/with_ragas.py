"""An experiment with a discrete metric, saved by the local CSV backend."""

import asyncio

from openai import AsyncOpenAI
from ragas import Dataset, experiment
from ragas.llms import llm_factory
from ragas.metrics import DiscreteMetric
from work import BASE_URL, CONCURRENCY, KEY, RUBRIC, TESTS, ask_target, finish

client = AsyncOpenAI(base_url=BASE_URL, api_key=KEY)
judge = llm_factory("ragas-judge", client=client)
polite = DiscreteMetric(name="polite", prompt=RUBRIC + "\n{question}\n{answer}")
lanes = asyncio.Semaphore(CONCURRENCY)


@experiment()
async def answer_and_judge(row):
    async with lanes:
        answer = await ask_target(client, row["question"])
        verdict = await polite.ascore(llm=judge, question=row["question"], answer=answer)
    return {**row, "answer": answer, "verdict": verdict.value, "reason": verdict.reason}


rows = [{"id": test["id"], "question": test["question"]} for test in TESTS]
dataset = Dataset(name="tests", backend="local/csv", root_dir="ragas", data=rows)
results = asyncio.run(answer_and_judge.arun(dataset))
finish(sum(row["verdict"] == "pass" for row in results))

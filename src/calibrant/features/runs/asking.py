"""One question to a release, outside any run."""

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.release import Release
from calibrant.domain.run import Plan
from calibrant.errors import CallError
from calibrant.features.runs.launch import Launch
from calibrant.store.budget import Budget


async def ask(launch: Launch, release: Release, case: Case, budget: Budget | None) -> Answer:
    job = launch.build(release.id, Plan(system=release.setup, scorers=[]), threshold=0)
    launch.check([job])
    job.harness.release = release.id
    job.ledger.budget = budget
    async with launch.http:
        await job.prepare()
        result = await job.harness.evaluate(case)
    if result.answer is None:
        raise CallError(f"{release.id} gave no answer: {result.error}")
    # The ledger also holds what embedding the documents and the question cost.
    paid = {} if job.spends_outside else {"cost_usd": job.ledger.spent_usd}
    return result.answer.model_copy(update=paid)

"""Making a tuner's task, with an escrow that is enough to begin."""

from calibrant.domain.record import Record
from calibrant.errors import InputError
from calibrant.features.reports.formats.wording import cost
from calibrant.features.tasks.managing import create_task
from calibrant.features.tuning.subject import Subject
from calibrant.features.workspaces.caller import Caller
from calibrant.store.tasks import StoredTask


def create_funded_task(
    caller: Caller,
    kind: str,
    request: Record,
    subject: Subject,
    least_usd: float | None,
    most_usd: float | None,
    max_cost_usd: float | None,
) -> StoredTask:
    """`least_usd` is what the smallest useful result typically costs. None is an unknown price."""
    if least_usd and max_cost_usd is not None and max_cost_usd < least_usd:
        raise InputError(
            f"The budget of {cost(max_cost_usd)} is too small for one round, which costs about "
            f"{cost(least_usd)}. Nothing was spent. Raise --max-cost, or use fewer tests.",
            field="maxCostUSD",
        )
    stored = create_task(
        caller,
        kind,
        request,
        worst_case_usd=most_usd,
        max_cost_usd=max_cost_usd,
        suite_id=subject.suite_id,
    )
    if most_usd:
        frozen = most_usd if max_cost_usd is None else min(most_usd, max_cost_usd)
        caller.listener.notice(f"At most {cost(frozen)} will be spent; --max-cost sets less.")
    return stored

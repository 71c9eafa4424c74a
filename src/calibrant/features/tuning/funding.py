"""Making a tuner's task, with an escrow that is enough to begin."""

from typing import NamedTuple

from calibrant.domain.record import Record
from calibrant.errors import InputError
from calibrant.features.reports.formats.wording import cost
from calibrant.features.tasks.managing import create_task
from calibrant.features.tuning.subject import Subject
from calibrant.features.workspaces.caller import Caller
from calibrant.store.tasks import StoredTask


class Bounds(NamedTuple):
    """None stands for an unknown price."""

    least_usd: float | None
    """What one round typically costs: the least work that gives a result."""
    most_usd: float | None


def require_one_round(least_usd: float | None, cap_usd: float | None) -> None:
    if least_usd and cap_usd is not None and cap_usd < least_usd:
        raise InputError(
            f"A budget of {cost(cap_usd)} is too small for one round, which needs about "
            f"{cost(least_usd)}. Nothing was spent. Raise --max-cost (`maxCostUSD`), or use fewer "
            "tests or cheaper models.",
            field="maxCostUSD",
        )


def escrow_for(most_usd: float, cap_usd: float | None) -> float:
    return most_usd if cap_usd is None else min(most_usd, cap_usd)


def create_funded_task(
    caller: Caller,
    kind: str,
    request: Record,
    subject: Subject,
    bounds: Bounds,
    cap_usd: float | None,
) -> StoredTask:
    require_one_round(bounds.least_usd, cap_usd)
    stored = create_task(
        caller,
        kind,
        request,
        worst_case_usd=bounds.most_usd,
        max_cost_usd=cap_usd,
        suite_id=subject.suite_id,
    )
    if bounds.most_usd:
        frozen = cost(escrow_for(bounds.most_usd, cap_usd))
        caller.listener.notice(f"At most {frozen} will be spent; --max-cost sets less.")
    return stored

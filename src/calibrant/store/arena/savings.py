"""What variants' answers cost, and what leaving some out has saved."""

from statistics import fmean

from pydantic_core import from_json
from sqlalchemy import func, select

from calibrant.domain.prefilter import Savings
from calibrant.store.arena.tables import answers, impressions
from calibrant.store.database import Database

_ANSWERS_AVERAGED = 10


def usual_cost_usd(database: Database, preset_id: str, variant: str) -> float | None:
    """The mean over its latest answers. None if none of them says."""
    query = (
        select(answers.c.body)
        .join(impressions)
        .where(impressions.c.preset_id == preset_id, answers.c.variant == variant)
        .order_by(impressions.c.number.desc())
        .limit(_ANSWERS_AVERAGED)
    )
    with database.read() as connection:
        given = [from_json(body).get("answer") or {} for body in connection.scalars(query)]
    costs = [answer["costUSD"] for answer in given if "costUSD" in answer]
    return fmean(costs) if costs else None


def savings_of(database: Database, preset_id: str) -> Savings:
    answer_count = (
        select(func.count()).where(answers.c.impression == impressions.c.number).scalar_subquery()
    )
    query = select(impressions.c.body, answer_count).where(impressions.c.preset_id == preset_id)
    made = saved = 0
    saved_usd: float | None = 0.0
    with database.read() as connection:
        for body, count in connection.execute(query):
            impression = from_json(body)
            made += count if impression["source"] == "asked" else 0
            if left_out := impression.get("leftOut"):
                saved += len(left_out)
                cost = impression.get("savedUSD")
                saved_usd = None if None in (saved_usd, cost) else saved_usd + cost
    return Savings(generations_made=made, generations_saved=saved, saved_usd=saved_usd)

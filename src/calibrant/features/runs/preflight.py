"""What can be found wrong with a run before its first call."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from calibrant.domain.case import Case, question_text
from calibrant.domain.end_users import awaits_reference
from calibrant.domain.model import ModelSpec
from calibrant.domain.phrases import first_of
from calibrant.domain.progress import Listener
from calibrant.domain.text import shortened
from calibrant.errors import InputError
from calibrant.features.runs.job import Job
from calibrant.files.columns import how_to_map
from calibrant.harness.engine import skip_reason
from calibrant.scorers.wording import NO_REFERENCE, NO_SOURCE

_PLENTY_OF_COLUMNS = 200
_HELD_BY_A_COLUMN = {
    NO_REFERENCE: ("the right answers", "references"),
    NO_SOURCE: ("the documents' names", "doc"),
}


def check_tests(
    job: Job, tests: Iterable[Case], source: str, listener: Listener, *, allow_unscorable: bool
) -> None:
    """Refuse tests that no scorer can grade, and count those that only some scorers will skip."""
    never_retrieves = job.system_type == "chat"
    skips: Counter[tuple[str, str]] = Counter()
    unscorable: list[str] = []
    causes: dict[str, str] = {}
    other_columns: dict[str, None] = {}
    tags: set[str] = set()
    total = waiting = 0
    for total, case in enumerate(tests, 1):
        tags.update(case.tags)
        if len(other_columns) < _PLENTY_OF_COLUMNS:
            other_columns |= dict.fromkeys(case.metadata)
        reasons, is_scorable = {}, False
        for weighted in job.harness.scorers:
            reason = skip_reason(weighted.scorer, case)
            if weighted.scorer.needs_contexts and never_retrieves:
                reason = reason or f"the system {job.name!r} retrieves no contexts"
            if reason:
                reasons[weighted.info.key] = reason
                skips[weighted.info.key, reason] += 1
            elif weighted.info.weight:
                is_scorable = True
        if not is_scorable and awaits_reference(case):
            waiting += 1  # Promoting a pick must not stop everybody's runs.
        elif not is_scorable:
            # An id may be derived, and so stand nowhere in the user's file.
            question = shortened(question_text(case.question), 40)
            unscorable.append(f"{case.id!r} (test {total}, {question!r})")
            causes |= reasons
    if unscorable and not allow_unscorable:
        why = "; ".join(f"{key}: {reason}" for key, reason in causes.items())
        named = f": {first_of(unscorable)}" if len(unscorable) < total or total == 1 else ""
        needs_judge = NO_REFERENCE in causes.values() and not any(
            weighted.info.judge for weighted in job.harness.scorers
        )
        other_way = (
            "have a model grade without one (--judge openai:gpt-5-mini --scorer llm-relevance)"
            if needs_judge
            else "choose a scorer that does not need it"
        )
        hint = _column_hint(causes.values(), other_columns) * (len(unscorable) == total)
        raise InputError(
            f"{source}: no scorer can grade {len(unscorable):,} of {total:,} tests{named}. {why}."
            f"{hint} Add what is missing, {other_way}, or pass --allow-unscorable to report them "
            "as unscored.",
            field="tests",
        )
    if waiting:
        listener.notice(
            f"{waiting:,} of {total:,} tests were promoted, and stay unscored until their "
            "references are confirmed: `calibrant arena references SUITE`."
        )
    for (key, reason), count in skips.items():
        hint = _column_hint([reason], other_columns) * (count == total)
        listener.notice(f"{key} will be skipped on {count:,} of {total:,} tests: {reason}.{hint}")
    _note_like_tags(tags, listener)


def _column_hint(reasons: Collection[str], other_columns: Collection[str]) -> str:
    """What no test has may stand in a column whose name was not understood."""
    for reason, (held, field) in _HELD_BY_A_COLUMN.items():
        if other_columns and reason in reasons:
            names = first_of([repr(shortened(name, 40)) for name in other_columns])
            return f" If one of {names} holds {held}, {how_to_map(field)}."
    return ""


def _note_like_tags(tags: Iterable[str], listener: Listener) -> None:
    spellings = defaultdict(list)
    for tag in sorted(tags):
        spellings[tag.casefold()].append(repr(shortened(tag, 40)))
    if alike := [" and ".join(each) for each in spellings.values() if len(each) > 1]:
        listener.notice(
            f"Tags that differ only in letter case are scored apart: {first_of(alike)}. "
            "Spell them alike to count them as one."
        )


def check_calls(job: Job, listener: Listener, *, is_capped: bool) -> None:
    for pool in job.pools:
        pool.check_keys()
    for model in job.unpriced_models():
        if is_capped:
            raise InputError(unknown_price(model, "a cap cannot be kept"), field="price")
        listener.notice(unknown_price(model, "the cost will be unknown"))
    if is_capped and job.spends_outside:
        listener.notice(f"What the system {job.name!r} itself spends is outside the cap.")


def unknown_price(model: ModelSpec, consequence: str) -> str:
    return (
        f"The price of {model.model!r} is not known, so {consequence}. Under `models`, in the "
        "suite or calibrant.toml, give it a `price`, such as {input: 0.25, output: 2.00} "
        "(USD per million tokens; 0 for a local model)."
    )

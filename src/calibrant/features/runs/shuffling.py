"""The random order in which two systems take their tests under `--until-decided`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from tempfile import TemporaryFile

from calibrant.domain.case import Case
from calibrant.domain.record import text_digest
from calibrant.errors import InputError
from calibrant.features.runs.launch import Draft
from calibrant.store.spool import Spool


def in_random_order(drafts: Sequence[Draft], seed: int) -> list[Draft]:
    """Both in the same order, which is then the order of their stored tests."""
    if len(drafts) != 2:
        names = ", ".join(draft.job.name for draft in drafts)
        raise InputError(
            f"--until-decided compares two systems, and this would run {len(drafts)}: {names}. "
            "Name two, with --system or --release.",
            field="untilDecided",
        )
    order = random_order(drafts[0].tests, seed)
    if {case.id for case in drafts[1].tests} != set(order):
        raise InputError(
            "--until-decided needs the same tests for both systems, and these differ. "
            "Keep the questions that both answered, or leave it out.",
            field="untilDecided",
        )
    return [_reordered(draft, order, seed) for draft in drafts]


def random_order(tests: Iterable[Case], seed: int) -> list[str]:
    """Their ids. The tests of a cluster stay together, since they count as one observation."""

    def draw(case: Case) -> str:
        unit = f"test {case.id}" if case.cluster is None else f"cluster {case.cluster}"
        return text_digest(f"{seed} {unit}")

    return [test_id for _, test_id in sorted((draw(case), case.id) for case in tests)]


def reordered_tests(tests: Iterable[Case], order: Sequence[str]) -> Spool[Case]:
    with TemporaryFile() as file:  # So that memory does not grow with their texts.
        offsets = {}
        for case in tests:
            offsets[case.id] = file.tell()
            file.write(case.model_dump_json(exclude_defaults=True).encode() + b"\n")
        reordered = Spool(Case)
        for test_id in order:
            file.seek(offsets[test_id])
            reordered.add(Case.model_validate_json(file.readline()))
    return reordered


def _reordered(draft: Draft, order: Sequence[str], seed: int) -> Draft:
    draft.job.plan = draft.job.plan.model_copy(update={"until_decided": True})
    places = {test_id: place for place, test_id in enumerate(order)}
    moved = [places[case.id] for case in draft.tests]
    results = ((moved[position], result) for position, result in draft.results)
    tests = reordered_tests(draft.tests, order)
    return replace(draft, tests=tests, results=results, order_seed=seed)

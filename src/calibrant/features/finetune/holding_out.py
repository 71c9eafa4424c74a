"""Which tests are kept for the gate."""

from collections.abc import Iterable

from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.features.finetune.examples import question_digest
from calibrant.features.tuning.linking import linked_sets


def held_out_ids(tests: Iterable[Case], share: float, seed: int) -> set[str]:
    """Whole clusters: tests that a group, or a copy of a question, links to each other.

    Scores play no part, so those kept are a fair sample. The order comes from the clusters' own
    names, so a suite that grows keeps nearly the same ones. A critical test is always kept, since
    a gate that leaves it out could not be failed by it.
    """
    if not share:
        return set()
    linked = linked_sets(
        ((case.id, case.is_critical), question_digest(case.question), case.group) for case in tests
    )
    wanted = share * sum(map(len, linked.values()))
    clusters = {root: [test_id for test_id, _ in members] for root, members in linked.items()}
    critical = (root for root, members in linked.items() if any(needed for _, needed in members))
    held = {test_id for root in critical for test_id in clusters.pop(root)}
    for root in sorted(clusters, key=lambda root: digest([seed, root])):
        if len(held) + len(clusters[root]) / 2 <= wanted:
            held.update(clusters[root])
    if not held and len(clusters) > 1:
        held = set(clusters[min(clusters, key=lambda root: (len(clusters[root]), root))])
    return held

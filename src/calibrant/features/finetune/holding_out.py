"""Which tests are kept for the gate."""

from collections import defaultdict
from collections.abc import Iterable

from calibrant.domain.case import CRITICAL_TAG, Case
from calibrant.domain.record import digest
from calibrant.features.finetune.examples import question_digest


def is_critical(case: Case) -> bool:
    return any(tag.casefold() == CRITICAL_TAG for tag in case.tags)


def held_out_ids(tests: Iterable[Case], share: float, seed: int) -> set[str]:
    """Whole clusters: tests that a group, or a copy of a question, links to each other.

    Scores play no part, so those kept are a fair sample. The order comes from the clusters' own
    names, so a suite that grows keeps nearly the same ones. A critical test is always kept, since
    a gate that leaves it out could not be failed by it.
    """
    if not share:
        return set()
    links = _Links()
    entries = []
    for case in tests:
        key = question_digest(case.question)
        if case.group is not None:
            links.join(key, f"group {case.group}")
        entries.append((key, case.id, is_critical(case)))
    clusters: defaultdict[str, list[str]] = defaultdict(list)
    for key, test_id, _ in entries:
        clusters[links.root(key)].append(test_id)
    critical = {links.root(key) for key, _, is_needed in entries if is_needed}
    held = {test_id for root in critical for test_id in clusters.pop(root)}
    wanted = share * len(entries)
    for root in sorted(clusters, key=lambda root: digest([seed, root])):
        if len(held) + len(clusters[root]) / 2 <= wanted:
            held.update(clusters[root])
    if not held and len(clusters) > 1:
        held = set(clusters[min(clusters, key=lambda root: (len(clusters[root]), root))])
    return held


class _Links:
    """Union-find. A cluster goes by the greatest of its keys, whatever the order of joining."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}

    def root(self, key: str) -> str:
        while (parent := self._parents.get(key)) is not None:
            self._parents[key] = self._parents.get(parent, parent)
            key = parent
        return key

    def join(self, a: str, b: str) -> None:
        low, high = sorted([self.root(a), self.root(b)])
        if low != high:
            self._parents[low] = high

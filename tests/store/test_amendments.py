import random

import pytest

from calibrant.domain.case import Case
from calibrant.domain.suite import SuiteSpec
from calibrant.store import amendments, cases
from calibrant.store.spool import Spool
from calibrant.store.workspaces import ensure_workspace

SPEC = SuiteSpec(name="s")
IDS = [*"abcdefgh", "a\0b", "商店"]


@pytest.fixture
def suites(any_database):
    return ensure_workspace(any_database, "default").suites


def case(test_id, question="Q"):
    return Case(id=test_id, question=question)


def test_every_version_reads_as_a_list_edited_in_the_same_way(suites, monkeypatch):
    monkeypatch.setattr(amendments, "FIRST_PAGE_SIZE", 4)
    monkeypatch.setattr(amendments, "PAGE_SIZE", 9)
    for module in (amendments, cases):  # Ids that share a key are still told apart.
        monkeypatch.setattr(module, "id_key", lambda test_id: str(ord(test_id[0]) % 3))
    chance, held = random.Random(1), {each: case(each) for each in IDS[:5]}
    suite = suites.create(SPEC, Spool(Case, held.values()), None)
    versions = [(suite, held)]
    for step in range(24):
        changes = {
            each: chance.choice([None, case(each), case(each, "Other")])
            for each in chance.sample(IDS, 3)
        }
        before, held = held, {key: each for key, each in (held | changes).items() if each}
        if step % 10 == 9:
            suite = suites.put(SPEC, Spool(Case, held.values()), None)
        else:
            suite = suites.revise(suite, SPEC, changes.items())
        assert suite.version == versions[-1][0].version + (held != before)
        versions.append((suite, held))

    for suite, held in versions:
        start = chance.randrange(len(IDS))
        assert suite.test_count == len(held)
        assert list(suites.tests(suite)) == list(held.values())
        assert list(suites.tests(suite, start)) == list(held.values())[start:]
        assert suites.find_tests(suite, IDS) == held


def test_equal_tests_are_the_same_version_however_they_came_about(suites):
    suite = suites.create(SPEC, Spool(Case, map(case, "ab")), None)
    suite = suites.revise(suite, SPEC, [("a", None), ("c", case("c"))])
    assert suites.revise(suite, SPEC, [("a", None), ("c", case("c"))]) == suite
    assert suites.put(SPEC, Spool(Case, map(case, "bc")), None) == suite
    assert suites.put(SPEC, Spool(Case, map(case, "cb")), None).version == suite.version + 1

from calibrant.domain.case import Case
from calibrant.store.spool import Spool


def test_a_pass_keeps_its_spool_open():
    reading = iter(Spool(Case, [Case(question="Why?")]))
    assert list(reading) == [Case(question="Why?")]

from concurrent.futures import ThreadPoolExecutor

from calibrant.domain.metrics import SPEND, Series
from calibrant.store import metrics
from calibrant.store.workspaces import ensure_workspace


def test_additions_made_together_all_count(any_database):
    store = ensure_workspace(any_database, "default").metrics
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: store.add([Series(SPEND, ("a\0\ud800",), 1)]), range(40)))
    assert [series.values for series in store.all()] == [[40]]


def test_the_series_that_has_been_idle_longest_makes_room(any_database, monkeypatch):
    monkeypatch.setattr(metrics, "MOST_SERIES", 3)
    store = ensure_workspace(any_database, "default").metrics
    for dataset in ["a", "b", "c", "a", "d" * 5000]:
        store.add([Series(SPEND, (dataset,), 1)])
    kept = {series.labels[0]: series.values[0] for series in store.all()}
    assert kept == {"a": 2, "c": 1, "d" * 200: 1}

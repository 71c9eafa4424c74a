import pytest

from calibrant.domain.parameter import Parameter
from calibrant.domain.system import PythonSpec, RagSpec
from calibrant.features.autorag.methods import grid, search_bayesian
from calibrant.features.autorag.space import Space, values_of


def settings_of(limit=4000, **keys):
    space = Space(RagSpec(type="rag", documents="docs", **keys), limit, {})
    return [space.settings_at(point) for point in space.points(0)]


@pytest.mark.parametrize("limit", [50, 999, 4000, 50_000])
def test_no_setting_passes_the_limit(limit):
    assert 0 < max(each["k"] * each["chunk_size"] for each in settings_of(limit)) <= limit


def test_only_what_is_configured_is_searched():
    assert {(e["retrieval"], e.get("rerank_threshold")) for e in settings_of()} == {("bm25", None)}
    configured = settings_of(retrieval="dense", embedding="mine", reranker=True)
    modes = {(each["retrieval"], each["embedding"]) for each in configured}
    assert modes == {("bm25", None), ("dense", "mine"), ("hybrid", "mine")}
    assert len({each["rerank_threshold"] for each in configured}) == 5


@pytest.mark.parametrize(
    ("declared", "values"),
    [
        ({"value": 2, "min": 1, "max": 4}, [1, 2, 3, 4]),
        ({"value": 0.15, "min": 0, "max": 0.3, "step": 0.1}, [0, 0.1, 0.15, 0.2, 0.3]),
        ({"value": "b", "choices": ["a", "b"]}, ["b", "a"]),
    ],
)
def test_a_parameter_gives_the_values_to_try(declared, values):
    assert values_of(Parameter(**declared)) == values


def test_bayesian_search_homes_in_and_never_repeats_itself():
    ranges = {name: {"value": 0, "min": 0, "max": 20} for name in "xy"}
    space, tried = Space(PythonSpec(type="python", target="a:b", parameters=ranges), None, {}), []

    def objective(settings):
        tried.append((settings["x"], settings["y"]))
        return -abs(settings["x"] - 13) - abs(settings["y"] - 6)

    search_bayesian(space, 30, 0, objective)
    assert len(set(tried)) == 30
    assert sum(abs(x - 13) + abs(y - 6) <= 4 for x, y in tried) >= 8  # By chance, about 3.
    search_bayesian(space, 10, 0, objective)  # As when it is resumed.
    assert tried[30:] == tried[:10]
    assert len(grid(space, 30, 0)) in range(20, 31)

import pytest
from genai_prices import Usage as ListedUsage
from genai_prices import calc_price
from hypothesis import given
from hypothesis import strategies as st

from calibrant.domain.model import ModelSpec, Price, Tier
from calibrant.llm.presets import PRESETS
from calibrant.llm.prices import price_of
from calibrant.llm.usage import Usage, cost_of, worst_cost_of


@pytest.mark.parametrize("tokens", [1000, 200_001, 300_000])
@pytest.mark.parametrize(
    ("provider", "model"),
    [("openai", "gpt-5-mini"), ("anthropic", "claude-sonnet-4-5"), ("gemini", "gemini-1.5-flash")],
)
def test_costs_agree_with_the_price_list(provider, model, tokens):
    url = PRESETS[provider].base_url
    usage = ListedUsage(input_tokens=tokens, output_tokens=500, cache_read_tokens=400)
    expected = calc_price(usage, model, provider_api_url=url).total_price
    price = price_of(ModelSpec(model=model, base_url=url))
    assert cost_of(price, Usage(tokens, 500, 400)) == pytest.approx(float(expected))


@pytest.mark.parametrize(
    ("model", "url"),
    [
        ("gpt-5-mini", "http://localhost:8000/v1"),
        ("gpt-5-mini", "https://gateway.test/v1"),
        ("no-such-model", "https://api.openai.com/v1"),
    ],
)
def test_an_unlisted_model_or_host_has_no_price(model, url):
    assert price_of(ModelSpec(model=model, base_url=url)) is None


def test_a_given_price_overrides_the_list():
    price = Price(input=7, output=9)
    spec = ModelSpec(model="gpt-5-mini", base_url="https://api.openai.com/v1", price=price)
    assert price_of(spec) == price


@given(st.lists(st.integers(0, 200), min_size=5, max_size=5))
def test_no_usage_within_the_bounds_costs_more_than_the_worst_case(counts):
    tier = Tier(above=300, input=4, output=1, cache_write=5)
    price = Price(input=2, output=8, cache_read=0.2, cache_write=2.5, tiers=[tier])
    fresh, read, written, output, slack = counts
    usage = Usage(fresh + read + written, output, read, written)
    assert cost_of(price, usage) <= worst_cost_of(price, usage.input_tokens + slack, output) + 1e-12

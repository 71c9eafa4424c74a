"""List prices, from the data bundled with genai-prices."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from calibrant.domain.model import ModelSpec, Price, Tier
from calibrant.llm.presets import host_of

_RATES = ("input", "output", "cache_read", "cache_write")
_PROVIDERS_AT_NEW_HOSTS = {
    "api.together.ai": "together",
    "aiplatform.us.rep.googleapis.com": "google",
    "aiplatform.eu.rep.googleapis.com": "google",
}


def price_of(spec: ModelSpec, *, input_only: bool = False) -> Price | None:
    """The price of a resolved model; None if unknown.

    The list is searched by address: a model's name does not say what its host charges.
    `input_only` is for an embedding model, which has no price for output.
    """
    if spec.price is not None:
        return spec.price
    # Every listed provider uses HTTPS, so a local server never pays for loading the list.
    if spec.base_url is None or not spec.base_url.startswith("https://"):
        return None
    return _list_price(spec.model, spec.base_url, input_only)


@lru_cache(maxsize=256)
def _list_price(model_name: str, base_url: str, input_only: bool) -> Price | None:
    host = host_of(base_url)
    if host == "openrouter.ai" and model_name.endswith(":free"):
        return Price(input=0, output=0)
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, model = get_snapshot().find_provider_model(
            model_name, None, _PROVIDERS_AT_NEW_HOSTS.get(host), base_url
        )
    except LookupError:
        return None
    # Some prices vary with the hour. The day's highest keeps a cap safe whenever a call is made.
    now = datetime.now(UTC)
    hours = (now + timedelta(hours=hour) for hour in range(24))
    prices = [_as_price(model.get_prices(hour), input_only) for hour in hours]
    return max(filter(None, prices), key=lambda price: price.input + price.output, default=None)


def _as_price(listed: Any, input_only: bool) -> Price | None:
    rates = {
        name: rate for name in _RATES if (rate := getattr(listed, f"{name}_mtok", None)) is not None
    }
    if input_only:
        rates.setdefault("output", 0)
    if "input" not in rates or "output" not in rates or getattr(listed, "requests_kcount", None):
        return None

    def rates_above(tokens: int) -> dict[str, Any]:
        return {name: _rate_above(rate, tokens) for name, rate in rates.items()}

    starts = {tier.start for rate in rates.values() for tier in getattr(rate, "tiers", ())}
    tiers = [Tier(above=start, **rates_above(start)) for start in sorted(starts)]
    return Price(tiers=tiers, **rates_above(-1))


def _rate_above(rate: Any, tokens: int) -> float:
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= tokens]
    return float(reached[-1] if reached else getattr(rate, "base", rate))

"""From what a user calls a model to all that is needed to reach it."""

import os
from collections.abc import Mapping
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from calibrant.domain.address import is_http_url, url_holds_secret
from calibrant.domain.model import ModelSpec, Price
from calibrant.errors import InputError, choices_hint


class Preset(NamedTuple):
    base_url: str | None
    url_env: str
    key_env: str
    api: Literal["openai", "anthropic"] = "openai"
    is_self_hosted: bool = False
    """It needs a key only if one is set, enforces a JSON Schema, and on this machine is free."""


LOCAL_PREFIX = "local:"
"""Marks a model that runs in this process. Its resolved spec keeps the mark."""

PRESETS = {
    "openai": Preset("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "anthropic": Preset(
        "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", api="anthropic"
    ),
    "azure": Preset(None, "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY"),
    "gemini": Preset(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_BASE_URL",
        "GEMINI_API_KEY",
    ),
    "groq": Preset("https://api.groq.com/openai/v1", "GROQ_BASE_URL", "GROQ_API_KEY"),
    "openrouter": Preset(
        "https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", "OPENROUTER_API_KEY"
    ),
    "together": Preset("https://api.together.ai/v1", "TOGETHER_BASE_URL", "TOGETHER_API_KEY"),
    "ollama": Preset(
        "http://localhost:11434/v1", "OLLAMA_HOST", "OLLAMA_API_KEY", is_self_hosted=True
    ),
    "vllm": Preset(
        "http://localhost:8000/v1", "VLLM_BASE_URL", "VLLM_API_KEY", is_self_hosted=True
    ),
    "llamacpp": Preset(
        "http://localhost:8080/v1", "LLAMACPP_BASE_URL", "LLAMA_API_KEY", is_self_hosted=True
    ),
}


def resolve_model(
    reference: str, models: Mapping[str, ModelSpec], folder: Path | None = None
) -> ModelSpec:
    """The complete spec for an alias or a preset. A complete spec resolves to itself.

    `folder` is what the path of a local model is relative to. Of a jury it gives the first
    member, which does the writing where a judge is asked for something other than a verdict.
    """
    reference = members_of(reference, models)[0]
    spec = models.get(reference)
    if spec and (spec.vertex or spec.api == "vertex"):
        return _on_vertex(reference, spec)
    provider, _, name = (spec.model if spec else reference).partition(":")
    if provider in PRESETS and name:
        return _with_preset(spec or ModelSpec(model=reference), provider, name)
    if f"{provider}:" == LOCAL_PREFIX and name and not (spec and spec.base_url):
        if folder is not None and (folder / name).is_dir():
            name = str((folder / name).resolve())
        return ModelSpec(model=LOCAL_PREFIX + name, price=Price(input=0, output=0))
    as_preset = f"PROVIDER:MODEL, with one of {', '.join(PRESETS)}, local"
    if spec is None:
        aliases = f"{choices_hint(reference, models)} Or write" if models else "Write"
        raise InputError(
            f"Unknown model {reference!r}. {aliases} {as_preset}, or define it under `models`."
        )
    if spec.base_url is not None:
        return spec
    if spec.api == "anthropic":
        return _with_preset(spec, "anthropic", spec.model)
    raise InputError(
        f"The model {reference!r} has no address. Give it a `base_url`, "
        f"or write its `model` as {as_preset}.",
        field=f"models.{reference}.base_url",
    )


def members_of(reference: str, models: Mapping[str, ModelSpec]) -> list[str]:
    """A jury's members. Any other model is its own only member."""
    members = models[reference].jury if reference in models else None
    for member in members or ():
        if member in models and models[member].jury:
            raise InputError(
                f"The jury {reference!r} holds the jury {member!r}. List models only.",
                field=f"models.{reference}.jury",
            )
    return members or [reference]


def is_local(spec: ModelSpec) -> bool:
    """Whether a resolved model runs in this process."""
    return spec.base_url is None and spec.model.startswith(LOCAL_PREFIX)


def _with_preset(spec: ModelSpec, provider: str, name: str) -> ModelSpec:
    preset = PRESETS[provider]
    usual_url = _usual_url(provider) if spec.base_url is None else preset.base_url
    url = _with_usual_path(provider, spec.base_url or usual_url or "")
    update: dict[str, Any] = {"model": name, "base_url": url}
    if spec.api == "openai":
        update["api"] = preset.api
    # A provider's key goes only to the provider, or to where its own variable points.
    is_usual_host = usual_url is None or host_of(url) == host_of(usual_url)
    needs_key = not preset.is_self_hosted or os.environ.get(preset.key_env)
    if spec.api_key_env is None and is_usual_host and needs_key:
        update["api_key_env"] = preset.key_env
    # Ollama passes models tagged "cloud" on to its paid service.
    if preset.is_self_hosted and not name.endswith("cloud"):
        if spec.structured_output is None:
            update["structured_output"] = True
        if spec.price is None and _is_this_machine(host_of(url)):
            update["price"] = Price(input=0, output=0)
    return spec.model_copy(update=update)


def _on_vertex(reference: str, spec: ModelSpec) -> ModelSpec:
    place = spec.vertex
    if place is None or (place.token_command is None) == (spec.api_key_env is None):
        raise InputError(
            f"The model {reference!r} needs `vertex: {{project, location}}` and one source of an "
            "access token: `token_command: gcloud auth print-access-token` under `vertex`, or "
            "`api_key_env`.",
            field=f"models.{reference}.vertex",
        )
    if place.location == "global":
        host = "aiplatform.googleapis.com"
    elif place.location in ("us", "eu"):
        host = f"aiplatform.{place.location}.rep.googleapis.com"
    else:
        host = f"{place.location}-aiplatform.googleapis.com"
    return spec.model_copy(update={"api": "vertex", "base_url": spec.base_url or f"https://{host}"})


def _usual_url(provider: str) -> str:
    preset = PRESETS[provider]
    url = os.environ.get(preset.url_env, "").strip() or preset.base_url
    if url is None:
        raise InputError(
            f"A model of {provider} needs an address. Set {preset.url_env}, or give a `base_url`."
        )
    if provider == "ollama" and "://" not in url:
        url = f"http://{url}" if ":" in url else f"http://{url}:11434"
    if not is_http_url(url) or url_holds_secret(url):
        raise InputError(f"{preset.url_env} must be a full http(s) URL, with no key in it.")
    return url


def _with_usual_path(provider: str, url: str) -> str:
    parts = urlsplit(url)
    if parts.path.strip("/") or provider == "anthropic":
        return url
    return parts._replace(path=urlsplit(PRESETS[provider].base_url or "/openai/v1").path).geturl()


def host_of(url: str | None) -> str:
    return urlsplit(url or "").hostname or ""


def _is_this_machine(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified

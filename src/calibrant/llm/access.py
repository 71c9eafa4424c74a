"""A model's key, and the endpoint that holds it."""

from collections.abc import Callable, Mapping

from calibrant.domain.model import ModelSpec
from calibrant.errors import InputError, RunStoppedError
from calibrant.net.endpoint import Endpoint
from calibrant.net.secrets import read_variable


def read_key(spec: ModelSpec) -> str | None:
    """Raises `InputError` if its variable is not set."""
    variable = spec.api_key_env
    return read_variable(variable, f"the model {spec.model}") if variable else None


def open_endpoint(
    spec: ModelSpec, url: str, headers_for: Callable[[str | None], Mapping[str, str]]
) -> Endpoint:
    try:
        key = read_key(spec)
    except InputError as error:
        raise RunStoppedError(error.message) from None
    variable = spec.api_key_env
    return Endpoint(
        url,
        name=f"model {spec.model}",
        limits=spec,
        headers=headers_for(key),
        secrets=[key] if key else [],
        key_hint=f"Check the key in {variable}."
        if variable
        else "No key was sent: name its environment variable in `api_key_env`.",
        is_model=True,
    )

"""A model's key, and the endpoint that holds it."""

import shlex
import subprocess
from collections.abc import Callable
from time import monotonic

from calibrant.domain.model import ModelSpec
from calibrant.domain.secrets import note_secret
from calibrant.errors import InputError, RunStoppedError
from calibrant.net.bodies import excerpt
from calibrant.net.endpoint import Endpoint
from calibrant.net.secrets import read_variable

TOKEN_SECONDS = 120.0
"""How long a command's token is used. gcloud hands out one with as little as four minutes left."""

_tokens: dict[str, tuple[float, str]] = {}


def token_command(spec: ModelSpec) -> str | None:
    return spec.vertex.token_command if spec.vertex else None


def read_key(spec: ModelSpec) -> str | None:
    """Raises `InputError` if its variable is not set, or its command gives no token."""
    if command := token_command(spec):
        if command not in _tokens or monotonic() - _tokens[command][0] >= TOKEN_SECONDS:
            _tokens[command] = monotonic(), _printed_token(command)
        return _tokens[command][1]
    variable = spec.api_key_env
    return read_variable(variable, f"the model {spec.model}") if variable else None


def open_endpoint(
    spec: ModelSpec, url: str, headers_for: Callable[[str | None], dict[str, str]]
) -> Endpoint:
    try:
        key = read_key(spec)
    except InputError as error:
        raise RunStoppedError(error.message) from None
    note_secret(key or "")
    return Endpoint(
        url,
        name=f"model {spec.model}",
        limits=spec,
        headers=headers_for(key),
        secrets=[key] if key else [],
        key_hint=_key_hint(spec),
        is_model=True,
    )


def _key_hint(spec: ModelSpec) -> str:
    if command := token_command(spec):
        return f"Check the account behind `{command}`."
    if spec.api_key_env is None:
        return "No key was sent: name its environment variable in `api_key_env`."
    lapses = " An access token lapses within an hour." if spec.vertex else ""
    return f"Check the key in {spec.api_key_env}.{lapses}"


def _printed_token(command: str) -> str:
    try:
        ended = subprocess.run(
            shlex.split(command),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
            check=False,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise InputError(f"The `token_command` `{command}` could not be run: {error}") from None
    words = ended.stdout.decode(errors="replace").split()
    if ended.returncode or len(words) != 1:
        said = excerpt(ended.stderr) or "It must print the token alone."
        raise InputError(f"The `token_command` `{command}` gave no access token. {said}")
    return words[0]

"""The operator's part of fine-tuning: `[finetune]` in `calibrant.toml`."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from calibrant.domain.record import Spec

PLACEHOLDER = re.compile(r"\{(port|name|base|adapter)\}")

Alias = Annotated[str, Field(pattern=r"^[\w.-]+$", max_length=100)]


class LocalBackend(Spec):
    type: Literal["local"]
    threads: int | None = Field(None, ge=1)
    """For PyTorch. By default, one for each core."""
    checkpoint_seconds: float = Field(120, ge=0)
    """How often training saves its state."""


class ModalBackend(Spec):
    type: Literal["modal"]
    gpu: str = "L4"
    """The kind of GPU, as Modal names it."""
    timeout: int = Field(4 * 3600, ge=60, le=86_400)
    """Seconds for one try."""
    secrets: list[str] = Field(default_factory=list)
    """Names of Modal secrets, such as one that holds HF_TOKEN."""
    checkpoint_seconds: float = Field(300, ge=0)
    """How often training saves its state."""


class _Launcher(Spec):
    start_timeout: float = Field(600, gt=0)
    """Seconds to wait until it is healthy."""
    timeout: float = Field(600, gt=0)
    """Seconds to wait for one reply."""
    max_output_tokens: int = Field(512, ge=1)
    """The output cap of one reply."""


class BuiltinLauncher(_Launcher):
    type: Literal["builtin"]
    threads: int | None = Field(None, ge=1)
    """For PyTorch. By default, one for each core."""


def _names_the_port(command: list[str]) -> list[str]:
    if not any("{port}" in word for word in command):
        raise ValueError("write {port} where the command takes the port to listen on")
    return command


class _Template(_Launcher):
    health_path: str = Field("/health", pattern=r"^/\S*$")
    """It is up once this answers 2xx."""
    api_path: str = Field("/v1", pattern=r"^/\S*$")
    """Where it serves OpenAI's chat format."""


class ProcessLauncher(_Template):
    type: Literal["process"]
    command: Annotated[list[str], AfterValidator(_names_the_port)]
    """Run with no shell."""


class ContainerLauncher(_Template):
    type: Literal["container"]
    image: str = Field(pattern=r"^\w\S*$")
    """The image to run."""
    arguments: list[str]
    """For the image's own command."""
    port: int = Field(8000, ge=1, le=65_535)
    """Where it listens inside the container."""
    options: list[str] = Field(default_factory=list)
    """For `docker run`, such as ["--gpus", "all"]."""
    engine: str = "docker"
    """The program that runs containers."""


Backend = Annotated[LocalBackend | ModalBackend, Field(discriminator="type")]
Launcher = Annotated[
    BuiltinLauncher | ProcessLauncher | ContainerLauncher, Field(discriminator="type")
]


class FinetuneSettings(Spec):
    """In each table, the first entry is the default."""

    base_models: dict[Alias, str] = Field(default_factory=dict)
    """Each a name on the Hugging Face hub, or a folder."""
    backends: dict[Alias, Backend] = Field({"local": {"type": "local"}}, validate_default=True)
    """Where training runs. Listing any replaces the built-in `local`."""
    launchers: dict[Alias, Launcher] = Field(
        {"builtin": {"type": "builtin"}}, validate_default=True
    )
    """How a candidate is served for its gate. Listing any replaces `builtin`."""

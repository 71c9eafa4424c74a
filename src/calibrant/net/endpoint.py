"""Where requests go."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

from calibrant.domain.model import CallLimits
from calibrant.net.secrets import Redactor, public_url


@dataclass(repr=False, eq=False)
class Endpoint:
    """All that is the same for every request of one model or system. It holds the key."""

    url: str
    _: KW_ONLY
    name: str
    limits: CallLimits
    method: str = "POST"
    headers: dict[str, str] = field(default_factory=dict)
    secrets: Sequence[str] = ()
    key_hint: str = "Check its key."
    """The sentence that says how to mend a refused key."""
    is_model: bool = False
    """A model's 403 or 404 is about the model; an application's may be about one question."""

    def __post_init__(self) -> None:
        self.headers = dict(self.headers)
        if self.method != "GET" and "content-type" not in map(str.lower, self.headers):
            self.headers["Content-Type"] = "application/json"
        self.address = Redactor(self.secrets).message(public_url(self.url))
        """Safe to show. Endpoints with the same address wait out a 429 together."""
        self.label = f"{self.name} at {self.address}"

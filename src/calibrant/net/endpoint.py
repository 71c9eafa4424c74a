"""Where requests go."""

from collections.abc import Iterable, Mapping

from calibrant.domain.model import CallLimits
from calibrant.net.secrets import Redactor, public_url


class Endpoint:
    """All that is the same for every request of one model or system. It holds the key."""

    def __init__(
        self,
        url: str,
        *,
        name: str,
        limits: CallLimits,
        method: str = "POST",
        headers: Mapping[str, str] | None = None,
        secrets: Iterable[str] = (),
        key_hint: str = "Check its key.",
        is_model: bool = False,
    ) -> None:
        self.url = url
        self.limits = limits
        self.method = method
        self.headers = dict(headers or {})
        if method != "GET" and "content-type" not in map(str.lower, self.headers):
            self.headers["Content-Type"] = "application/json"
        self.secrets = tuple(secrets)
        self.key_hint = key_hint
        """The sentence that says how to mend a refused key."""
        self.is_model = is_model
        """A model's 403 or 404 is about the model; an application's may be about one question."""
        self.address = Redactor(self.secrets).message(public_url(url))
        """Safe to show. Endpoints with the same address wait out a 429 together."""
        self.label = f"{name} at {self.address}"

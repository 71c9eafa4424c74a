"""What keeps other sites, and other sites' code, out of the app."""

import hmac
from dataclasses import dataclass
from datetime import datetime

from fastapi import Request, Response

from calibrant.errors import ForbiddenError

CSRF_HEADER = "X-CSRF-Token"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
PAGE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class SignInCookie:
    name: str

    @property
    def _secure_name(self) -> str:
        """A browser takes this name only over TLS, and from this host alone."""
        return f"__Host-{self.name}"

    def read(self, request: Request) -> str:
        return request.cookies.get(self._secure_name) or request.cookies.get(self.name, "")

    def write(self, request: Request, response: Response, secret: str, until: datetime) -> None:
        # The browser says how it came, so a proxy that ends TLS needs no setting.
        is_secure = request.headers.get("origin", "").startswith("https:")
        name = self._secure_name if is_secure else self.name
        response.set_cookie(name, secret, expires=until, secure=is_secure, httponly=True)


def csrf_token(secret: str) -> str:
    """Derived from the cookie, so that any server can check what another gave out."""
    return hmac.new(secret.encode("utf-8", "replace"), b"csrf", "sha256").hexdigest()


def check_csrf(request: Request, expected: str) -> None:
    check_own_site(request)
    if not hmac.compare_digest(request.headers.get(CSRF_HEADER, "").encode(), expected.encode()):
        raise ForbiddenError("This page is out of date, so nothing was changed. Reload it.")


def check_own_site(request: Request) -> None:
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        is_own = site == "same-origin"
    elif origin := headers.get("origin"):  # Over plain HTTP, browsers send only this.
        hosts = (headers.get("host"), headers.get("x-forwarded-host"))
        is_own = origin.partition("://")[2] in hosts
    else:
        is_own = True
    if not is_own:
        raise ForbiddenError("This request came from another site, so nothing was changed.")

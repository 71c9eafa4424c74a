"""The usual proxy variables. aiohttp can read them itself, but at a thread hop per request."""

from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from calibrant.errors import RunStoppedError


def proxy_for(url: str) -> str | None:
    import urllib.request

    proxies = urllib.request.getproxies()
    parts = urlsplit(url)
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    host = parts.hostname or ""
    if (
        not proxy
        or urllib.request.proxy_bypass(f"{host}:{parts.port}" if parts.port else host)
        or any(_is_in_range(host, entry) for entry in proxies.get("no", "").split(","))
    ):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    if not proxy.lower().startswith(("http://", "https://")):
        raise RunStoppedError(
            f"The proxy for {host} is of the kind {proxy.partition(':')[0]}, and only HTTP "
            f"proxies work. Set {parts.scheme}_proxy to one, or list {host} in no_proxy."
        )
    return proxy


def _is_in_range(host: str, entry: str) -> bool:
    try:
        return ip_address(host) in ip_network(entry.strip(), strict=False)
    except ValueError:
        return False

"""One try at telling a URL that a caller chose about something."""

from collections.abc import Mapping

from calibrant.errors import CalibrantError, CallError
from calibrant.net import guard

TIMEOUT_SECONDS = 15.0


async def notify(url: str, headers: Mapping[str, str], body: bytes) -> int:
    """The reply's status; its body is not read. A `CallError` shows neither path nor query."""
    import aiohttp

    from calibrant.net.transport import open_session

    if fault := guard.default_guard.fault_in(url):
        raise CallError(f"The address is refused: {fault}.")
    try:
        async with (
            open_session(guard.default_guard) as session,
            session.post(
                url,
                data=body,
                headers={**headers, "Content-Type": "application/json"},
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
            ) as response,
        ):
            return response.status
    except CalibrantError as error:
        reason = error.message
    except TimeoutError:
        reason = f"No reply within {TIMEOUT_SECONDS:g} seconds."
    except aiohttp.ClientSSLError:
        reason = "No secure connection. Check the host's certificate."
    except aiohttp.ClientConnectorError:
        reason = "No connection."
    except (aiohttp.ClientError, OSError, ValueError):
        reason = "The connection was cut, or the reply was not HTTP."
    raise CallError(reason)

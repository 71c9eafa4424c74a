"""One try at telling a URL that a caller chose about something."""

import asyncio
from collections.abc import Mapping

from calibrant.errors import CalibrantError, CallError
from calibrant.net import guard

TIMEOUT_SECONDS = 15.0


async def notify(url: str, headers: Mapping[str, str], body: bytes) -> int:
    """The reply's status; its body is not read. A `CallError` shows neither path nor query."""
    import aiohttp

    if fault := guard.default_guard.fault_in(url):
        raise CallError(f"The address is refused: {fault}.")
    try:
        return await _post(url, {**headers, "Content-Type": "application/json"}, body)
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


async def _post(url: str, headers: Mapping[str, str], body: bytes) -> int:
    from calibrant.net.transport import open_session

    # Closing the session cuts its connections. A request that timed out by itself would instead
    # leave its own open, waiting for the silent host to agree to end TLS.
    async with open_session(guard.default_guard) as session:
        posting = asyncio.ensure_future(
            session.post(url, data=body, headers=headers, allow_redirects=False)
        )
        await asyncio.wait([posting], timeout=TIMEOUT_SECONDS)
        is_late = not posting.done()
    if is_late:
        posting.cancel()
        await asyncio.gather(posting, return_exceptions=True)
        raise TimeoutError
    async with posting.result() as response:
        return response.status

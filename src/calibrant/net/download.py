"""Fetching one public file, at an address that the user typed."""

from http.client import HTTPException
from typing import IO
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from calibrant.errors import InputError, NotFoundError, UnreachableError
from calibrant.net.channel import USER_AGENT
from calibrant.net.secrets import public_url

_CHUNK_BYTES = 1 << 20
_SILENCE_SECONDS = 60


def download(url: str, file: IO[bytes], most_bytes: int) -> None:
    shown = public_url(url)
    try:
        # Some hosts turn away urllib's own name.
        request = Request(url, headers={"User-Agent": USER_AGENT})
        with urlopen(request, timeout=_SILENCE_SECONDS) as reply:
            while chunk := reply.read(_CHUNK_BYTES):
                if file.tell() + len(chunk) > most_bytes:
                    raise InputError(f"{shown} is larger than {most_bytes:,} bytes.")
                file.write(chunk)
    except HTTPError as error:
        error.close()
        if error.code in (403, 404, 410):
            raise NotFoundError(
                f"There is nothing at {shown} ({error.code}). It may be private, or withdrawn."
            ) from None
        raise UnreachableError(f"{shown} answered {error.code}. Try again.") from None
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", error)
        raise UnreachableError(f"{shown} cannot be fetched: {reason}.") from None

"""Files kept under keys: in a folder, on Cloudflare R2, or on any S3 service."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from calibrant.domain.secrets import masked
from calibrant.errors import NotFoundError, StorageError

if TYPE_CHECKING:
    from obstore.store import LocalStore, S3Config, S3Store

_CHUNK_BYTES = 1 << 20
_KEY_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")


class Storage:
    """A key is a relative path with forward slashes."""

    def __init__(self, address: str) -> None:
        """A folder, `s3://BUCKET[/PREFIX]` or `r2://ACCOUNT/BUCKET[/PREFIX]`."""
        self.address = address.rstrip("/")
        self._is_folder = "://" not in address
        with self._explained():
            self._store = _folder(address) if self._is_folder else _bucket(address)

    def put(self, key: str, file: Path, media_type: str | None = None) -> None:
        """A bucket that is served to browsers needs `media_type`."""
        attributes = {"Content-Type": media_type} if media_type and not self._is_folder else None
        with self._explained():
            self._store.put(key, file, attributes=attributes, max_concurrency=4)

    def read(self, key: str) -> Iterator[bytes]:
        """A missing key is found out now, and not with the first chunk."""
        with self._explained():
            try:
                found = self._store.get(key)
            except FileNotFoundError:
                raise NotFoundError(f"The storage has no {key!r}.") from None

        def chunks() -> Iterator[bytes]:
            with self._explained():
                yield from map(bytes, found.stream(_CHUNK_BYTES))

        return chunks()

    def download(self, key: str, file: Path) -> None:
        chunks = self.read(key)
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("wb") as output:
            output.writelines(chunks)

    def keys(self, folder: str) -> list[str]:
        with self._explained():
            return sorted(entry["path"] for page in self._store.list(folder) for entry in page)

    def delete(self, folder: str) -> None:
        """Everything under this folder of keys."""
        if keys := self.keys(folder):
            with self._explained():
                self._store.delete(keys)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from obstore.exceptions import BaseError

        try:
            yield
        except (BaseError, OSError) as error:
            # The further lines are the library's own, for debugging.
            reason = masked(str(error)).partition("\n")[0][:400].rstrip(". ")
            advice = (
                "Check the folder's permissions and the disk's free space."
                if self._is_folder
                else "Check that the bucket exists, AWS_ENDPOINT_URL, and the keys."
            )
            raise StorageError(
                f"The storage at {self.address} cannot be used: {reason}. {advice}"
            ) from error


def _folder(address: str) -> "LocalStore":
    from obstore.store import LocalStore

    return LocalStore(Path(address).expanduser().absolute(), mkdir=True, automatic_cleanup=True)


def _bucket(address: str) -> "S3Store":
    from obstore.store import S3Store

    parts = urlsplit(address)
    bucket, prefix = parts.netloc, parts.path.strip("/")
    endpoint = os.environ.get("AWS_ENDPOINT_URL")
    config: S3Config = {}
    if parts.scheme == "r2":
        endpoint = f"https://{parts.netloc}.r2.cloudflarestorage.com"
        bucket, _, prefix = prefix.partition("/")
        config["region"] = "auto"
    if parts.scheme not in ("s3", "r2") or not bucket or "@" in parts.netloc:
        raise StorageError(
            "A storage address is a folder, s3://BUCKET/PREFIX or r2://ACCOUNT/BUCKET/PREFIX. "
            f"Keys go in {' and '.join(_KEY_VARIABLES)}."
        )
    if endpoint:
        config["endpoint"] = endpoint
        # Only on Amazon's own service can the machine's role stand in for them.
        if not all(map(os.environ.get, _KEY_VARIABLES)):
            raise StorageError(f"The storage at {address} needs {' and '.join(_KEY_VARIABLES)}.")
    return S3Store(
        bucket,
        prefix=prefix or None,
        config=config,
        client_options={"allow_http": bool(endpoint), "timeout": timedelta(minutes=10)},
        retry_config={"max_retries": 4},
    )

"""`--push-metrics`: handing a run's metrics to a Prometheus Pushgateway."""

from base64 import urlsafe_b64encode
from collections.abc import Sequence
from urllib.parse import urlsplit

from calibrant.domain.findings import RunSummary
from calibrant.domain.model import CallLimits
from calibrant.errors import CalibrantError, InputError
from calibrant.features.reports.monitoring import gathered_by, run_gauges
from calibrant.features.runs.blocking import wait_for
from calibrant.features.workspaces.caller import Caller
from calibrant.interfaces.cli.output import tell
from calibrant.interfaces.exposition import MEDIA_TYPE, exposition
from calibrant.net.client import HttpClient
from calibrant.net.endpoint import Endpoint

_LIMITS = CallLimits(timeout=10, tries=3)


class Pushgateway:
    def __init__(self, url: str) -> None:
        """Made before the run, so that a mistyped address costs nothing."""
        try:
            self._url = urlsplit(url if "://" in url else f"http://{url}")
            is_valid = self._url.scheme in ("http", "https") and self._url.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or not self._url.hostname:
            raise InputError(
                "--push-metrics takes a Pushgateway's address, such as http://pushgateway:9091.",
                field="pushMetrics",
            )

    def push(self, caller: Caller, runs: Sequence[RunSummary]) -> None:
        """A gateway that is down is reported, but does not change a gate's verdict."""
        # What a server gathers is on its own /metrics.
        gathered = [] if caller.is_remote else gathered_by(caller.workspace, runs)
        gauges = {(each.metric, each.labels): each for run in runs for each in run_gauges(run)}
        endpoint = Endpoint(
            self._group_of(runs[0].suite),
            name="Pushgateway",
            limits=_LIMITS,
            method="PUT",
            headers={"Content-Type": MEDIA_TYPE},
            key_hint="Give its login in the URL, as https://USER:PASSWORD@HOST.",
        )
        try:
            wait_for(_send(endpoint, exposition([*gathered, *gauges.values()])))
        except CalibrantError as error:
            tell(f"Warning: the metrics were not pushed. {error.message}")

    def _group_of(self, suite: str) -> str:
        """A push replaces its group, so each suite has its own, unless the URL names one."""
        path = self._url.path.rstrip("/")
        if "/metrics/job" not in path:
            instance = urlsafe_b64encode(suite.encode(errors="replace")).decode()
            path = f"{path.removesuffix('/metrics')}/metrics/job/calibrant/instance@base64/"
            path += instance
        return self._url._replace(path=path).geturl()


async def _send(endpoint: Endpoint, body: bytes) -> None:
    async with HttpClient() as http:
        await http.send(endpoint, body)

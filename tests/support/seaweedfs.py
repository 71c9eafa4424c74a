"""A real S3 server on loopback: SeaweedFS, which `.ci/run` installs from conda-forge."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.request import ProxyHandler, Request, build_opener

from tests.support.requirements import program

BUCKET, ACCESS_KEY, SECRET_KEY = "evidence", "calibrant-test", "secret-of-the-test"
_SERVICES = ("master", "volume", "filer", "s3")


@contextmanager
def s3_server(folder):
    """Gives the environment in which `s3://evidence` can be used."""
    credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{service}.port{kind}" for service in _SERVICES for kind in ("", ".grpc")]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    command = [program("weed"), "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=.", "-s3"]
    command += ["-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false"]
    command += ["-master.peers=none", "-master.volumeSizeLimitMB=32", "-volume.max=20"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            _when_up(f"http://127.0.0.1:{ports['filer.port']}/buckets/{BUCKET}/", "POST", process)
            endpoint = f"http://127.0.0.1:{ports['s3.port']}"
            _when_up(f"{endpoint}/healthz", "GET", process)
            yield {
                "AWS_ENDPOINT_URL": endpoint,
                "AWS_ACCESS_KEY_ID": ACCESS_KEY,
                "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            }
        finally:
            process.kill()


def _free_ports(count):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def _when_up(url, method, process):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            return (
                build_opener(ProxyHandler({})).open(Request(url, method=method), timeout=5).close()
            )
        time.sleep(0.2)
    raise RuntimeError("SeaweedFS did not start.")

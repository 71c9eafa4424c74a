import asyncio
import signal
from unittest.mock import Mock

import pytest
from pydantic_core import SchemaValidator, core_schema

from calibrant.errors import StoreError
from calibrant.features.runs.blocking import wait_for
from calibrant.features.workspaces import opening
from calibrant.files import project as project_file
from calibrant.interfaces.cli import signals
from tests.support.interrupts import ctrl_c


@pytest.fixture
def as_the_program():
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    signals.take_over_signals()
    yield
    for number, handler in usual.items():
        signal.signal(number, handler)


@pytest.mark.parametrize(("echo_seconds", "is_orderly"), [(60, True), (0, False)])
def test_a_second_signal_cuts_the_stop_short_unless_it_is_an_echo(
    as_the_program, monkeypatch, echo_seconds, is_orderly
):
    monkeypatch.setattr(signals, "ECHO_SECONDS", echo_seconds)
    wound_down = []

    async def work():
        try:
            ctrl_c()
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            signal.raise_signal(signal.SIGTERM)
            await asyncio.sleep(0)
            wound_down.append(True)
            raise

    with pytest.raises(KeyboardInterrupt):
        wait_for(work())
    assert bool(wound_down) == is_orderly


def test_a_second_ctrl_c_is_raised_though_a_cancellation_takes_its_place(
    as_the_program, monkeypatch
):
    monkeypatch.setattr(signals, "ECHO_SECONDS", 0)

    async def work():
        try:
            ctrl_c()
            ctrl_c()
        finally:
            await asyncio.sleep(0)

    with pytest.raises(KeyboardInterrupt):
        wait_for(work())


def test_a_failure_to_wind_down_is_not_hidden_by_the_ctrl_c(as_the_program):
    async def work():
        ctrl_c()
        raise StoreError("It is full.")

    with pytest.raises(StoreError):
        wait_for(work())


@pytest.mark.parametrize("command", ["serve", "view", "worker"])
def test_a_service_that_is_stopped_as_it_starts_has_not_failed(project, monkeypatch, command):
    monkeypatch.setattr(project_file, "read_project", Mock(side_effect=KeyboardInterrupt))
    assert project.cli(command, code=0).err == ""


class Interrupting:
    def __repr__(self):
        raise KeyboardInterrupt

    def __set_name__(self, owner, name):
        raise KeyboardInterrupt


@pytest.mark.parametrize(
    "build",
    [
        lambda *_: SchemaValidator(core_schema.literal_schema([Interrupting()])),
        lambda *_: type("Owner", (), {"member": Interrupting()}),
    ],
    ids=["pydantic", "python"],
)
def test_a_ctrl_c_that_comes_out_as_another_error_is_still_a_ctrl_c(project, monkeypatch, build):
    monkeypatch.setattr(project_file, "read_project", build)
    assert project.cli("serve", code=0).err == ""
    monkeypatch.setattr(opening, "open_workspace", build)
    assert project.cli("runs", "list", code=3).err.startswith("Error: Interrupted.")

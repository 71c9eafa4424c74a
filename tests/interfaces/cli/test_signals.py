import asyncio
import signal
from unittest.mock import Mock

import pytest

from calibrant.errors import StoreError
from calibrant.features.runs.blocking import wait_for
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

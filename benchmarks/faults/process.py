"""A `calibrant` command in a process of its own, with a blow dealt at a chosen step.

A step is a statement or commit sent to the store, or a file being opened for writing or renamed.
Counting steps, and not seconds, lets a seed pick much the same moment on any machine. Processes
are forked from one that has loaded Calibrant, which spares each of them a second.
"""

import itertools
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import NamedTuple

SIGNALS = {
    "kill": signal.SIGKILL,
    "interrupt": signal.SIGINT,
    "terminate": signal.SIGTERM,
    "interrupt-twice": signal.SIGINT,
    "insist": signal.SIGINT,
}
"""`insist` is a second Ctrl-C that is not taken for an echo, however soon it comes."""
STARVING = ("fill", "forbid")
SECONDS_WITHOUT_ROOM = 1.5
SECONDS_WITHOUT_POSTGRESQL = 1
BALLAST = "ballast"
LONGEST_SECONDS = 120

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["benchmarks.faults.preloaded"])


class Blow(NamedTuple):
    kind: str
    """One of `SIGNALS`; `fill`, for the folder's disk; `forbid`, so that no file may grow; or
    `restart`, for PostgreSQL."""
    step: int
    delay: float = 0
    """Seconds after that step, so as to land between steps too."""


class Ended(NamedTuple):
    code: int
    out: str
    err: str
    steps: int
    is_hung: bool


class Command:
    def __init__(self, folder, arguments, blow=None, variables=(), postgres=None):
        self._folder, self._blow, self._starved_at = folder, blow, None
        self._postgres = postgres if blow and blow.kind == "restart" else None
        self._steps = _forks.RawValue("i", 0)
        (out, child_out), (err, child_err) = _forks.Pipe(False), _forks.Pipe(False)
        self._out, self._err = bytearray(), bytearray()
        self._open = {out: self._out, err: self._err}
        given = (folder, list(map(str, arguments)), dict(variables), blow, self._steps)
        self.process = _forks.Process(target=_carry_out, args=(*given, (child_out, child_err)))
        self.process.start()
        child_out.close()
        child_err.close()

    def runs_on(self, seconds=0.1):
        """Reads what it prints for a moment. False once it has exited."""
        for stream in wait(list(self._open), seconds) if self._open else ():
            if chunk := os.read(stream.fileno(), 1 << 16):
                self._open[stream] += chunk
            else:
                del self._open[stream]
                stream.close()
        return bool(self._open)

    def finish(self, until=None):
        """One that never ends by itself gets its room back, and is ended once `until()` holds."""
        deadline, is_hung = time.monotonic() + LONGEST_SECONDS, False
        while self.runs_on():
            if self._postgres and self._steps.value >= self._blow.step:
                self._restart_postgres()
            if until:
                self._relent()
            if until and until():
                until = None
                self.process.terminate()
            if time.monotonic() > deadline:
                is_hung = True
                self.process.kill()
        self.process.join()
        return Ended(self.process.exitcode, self.out, self.err, self._steps.value, is_hung)

    @property
    def out(self):
        return self._out.decode(errors="replace")

    @property
    def err(self):
        return self._err.decode(errors="replace")

    def _restart_postgres(self):
        """The command has stopped itself at its step, and goes on while the server is away."""
        postgres, self._postgres = self._postgres, None
        postgres.stop()
        os.kill(self.process.pid, signal.SIGCONT)
        time.sleep(SECONDS_WITHOUT_POSTGRESQL)
        postgres.start()

    def _relent(self):
        blow = self._blow
        if blow and blow.kind in STARVING and self._steps.value >= blow.step:
            self._starved_at = self._starved_at or time.monotonic()
            if time.monotonic() - self._starved_at > SECONDS_WITHOUT_ROOM:
                (self._folder / BALLAST).unlink(missing_ok=True)
                with suppress(ProcessLookupError):
                    limit_files(self.process.pid, resource.RLIM_INFINITY)


def _carry_out(folder, arguments, variables, blow, steps, pipes):
    from benchmarks.faults.preloaded import main, signals, trust_the_rival

    for number, pipe in enumerate(pipes, 1):
        os.dup2(pipe.fileno(), number)
    sys.stdout, sys.stderr = (os.fdopen(number, "w", closefd=False) for number in (1, 2))
    os.chdir(folder)
    for name in [name for name in os.environ if name.startswith("CALIBRANT_")]:
        del os.environ[name]
    os.environ.update(variables)
    trust_the_rival()
    tempfile.tempdir = str(Path(folder, "tmp"))
    if blow and blow.kind == "insist":
        signals.ECHO_SECONDS = 0
    _count_steps(steps, blow)
    sys.argv = ["calibrant", *arguments]
    main()


def _count_steps(steps, blow):
    from sqlalchemy import Engine, event

    numbers = itertools.count(1)

    def step(*_):
        number = steps.value = next(numbers)
        if blow and number == blow.step:
            if blow.delay:
                threading.Timer(blow.delay, _deal, [blow.kind]).start()
            else:
                _deal(blow.kind)

    def audit(name, details):
        if name == "os.rename" or (name == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            step()

    event.listen(Engine, "before_cursor_execute", step)
    event.listen(Engine, "commit", step)
    sys.addaudithook(audit)


def _deal(kind):
    if kind in ("interrupt-twice", "insist"):
        threading.Timer(0.005, _deal, ["interrupt"]).start()
    if kind in SIGNALS:
        os.kill(os.getpid(), SIGNALS[kind])
    elif kind == "restart":
        os.kill(os.getpid(), signal.SIGSTOP)
    elif kind == "forbid":
        limit_files(os.getpid(), 0)
    else:
        fill(Path.cwd())


def limit_files(pid, size):
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def fill(folder):
    """Takes all the room on the folder's disk, which must be a small one."""
    disk = os.statvfs(folder)
    if disk.f_blocks * disk.f_frsize > 2**28:
        raise RuntimeError(f"{folder} is on a real disk.")
    with suppress(OSError), (folder / BALLAST).open("ab", buffering=0) as file:
        while True:
            file.write(bytes(1 << 20))

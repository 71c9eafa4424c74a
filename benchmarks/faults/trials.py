"""One operation, disturbed and then taken up again, held to the same operation undisturbed."""

import random
import re
import time

from benchmarks.faults.operations import is_queue_empty
from benchmarks.faults.process import SIGNALS, STARVING, Blow
from calibrant.store.engines import LOCK_WAIT_SECONDS
from tests.support.batch_server import KEY

FAULT_SHARE = 0.2
_UNFORESEEN = re.compile(r"Traceback|CALIBRANT_DEBUG|unforeseen|Exception ignored|never retrieved")
_PYTHON_ERROR = re.compile(r"\b(?:Type|Value|Key|Attribute|Index|Overflow|Validation|OS)Error\b")
_SAYS_FULL = re.compile(r"full|no room|no space|too large", re.IGNORECASE)
_BY_SIGNAL = (130, *(-number for number in SIGNALS.values()))
_ORDERLY = ("interrupt", "interrupt-twice", "terminate")
_ROUNDING_USD = 1e-6


class Trials:
    def __init__(self, stage, operation, timeout=60):
        """`timeout` is the models'. A short one keeps hangs short."""
        self._stage, self._operation, self._provider = stage, operation, stage.provider
        self._command = operation.command.split()
        self._provider.reset()
        stage.clear(timeout)
        operation.prepare(stage)
        stage.keep()
        self._older = stage.outputs()
        self._set()
        ended = self._begin()
        assert ended.code == 0, ended
        self._steps, self._outputs = ended.steps, stage.outputs()
        self.bill_usd, self._served = self._provider.billed_usd, self._provider.served.total()
        self._result = operation.result(stage)
        self._served_in_all = self._provider.served.total()
        assert not (found := self._leftovers()), found

    def one(self, kind, seed):
        """A line for each thing that went wrong."""
        return self._nonsense(seed) if kind == "nonsense" else self._blow(kind, seed)

    def _blow(self, kind, seed):
        chance, stage = random.Random(seed), self._stage
        is_delayed = kind in SIGNALS and chance.random() < 0.5
        blow = Blow(kind, chance.randint(1, self._steps), chance.uniform(0, 0.003) * is_delayed)
        self._set()
        started = time.monotonic()
        struck = self._begin(blow)
        stage.make_room()
        found = []
        if kind in SIGNALS and (seconds := time.monotonic() - started) > LOCK_WAIT_SECONDS:
            found.append(f"it took {seconds:.0f} s to stop: {struck.err[-400:]}")
        if kind in STARVING and struck.code and not _SAYS_FULL.search(struck.err + struck.out):
            found.append(f"it does not say that the disk is full: {struck.err[-400:]}")
        # Outside a command's own work, a signal ends it as it does any program.
        if struck.code not in (0, 3) and not (kind in SIGNALS and struck.code in _BY_SIGNAL):
            found.append(f"it exited with {struck.code}: {struck.err[-400:]}")
        if struck.code and not self._is_whole_or_as_before():
            found.append(f"it left part of its output: {list(stage.outputs())}")
        # A worker that had begun must go on by itself once there is room.
        if struck.code or (self._operation.queues and kind in SIGNALS):
            self._operation.go_on(stage, self._command)
        if stage.said[-1].code and stage.said[-1] is not struck:
            found.append(f"going on failed: {stage.said[-1].err[-400:]}")
        elif (result := self._operation.result(stage)) != self._result:
            found.append(f"its result differs: {_difference(self._result, result)}")
        # An orderly stop waits for the calls in flight.
        allowed = 0 if kind in _ORDERLY else self._operation.in_flight
        served = self._provider.served
        # Undisturbed, two of a tuner's setups may also make the same request.
        if (twice := served.total() - max(len(served), self._served_in_all)) > allowed:
            found.append(f"{twice} requests were paid for twice")
        return [f"{blow}: {line}" for line in found + self._leftovers() + self._ugliness()]

    def _nonsense(self, seed):
        """Under a cap that is, more often than not, less than the work needs."""
        chance, stage, provider = random.Random(seed), self._stage, self._provider
        share = chance.uniform(0.3, 1) if chance.random() < 2 / 3 else chance.uniform(1, 5)
        cap = round(self.bill_usd * share, 3) if self._operation.takes_cap else None
        self._set()
        provider.misbehave(seed, FAULT_SHARE)
        before = self._counted_usd()
        ended = self._begin(extra=[] if cap is None else ["--max-cost", cap + before])
        found, counted = [], self._counted_usd() - before
        if ended.code not in (0, 2, 3):
            found.append(f"it exited with {ended.code}: {ended.err[-400:]}")
        if cap is not None and max(provider.billed_usd, counted) > cap + _ROUNDING_USD:
            found.append(f"${provider.billed_usd} was billed, ${counted} counted, cap ${cap}")
        if cap is not None and counted < provider.billed_usd - _ROUNDING_USD:
            found.append(f"${provider.billed_usd} was billed, but only ${counted} counted")
        if provider.bought_again:
            found.append(f"{provider.bought_again} verdicts of a batch were bought again")
        stored = stage.rows("SELECT body FROM results UNION SELECT state FROM tasks")
        for text in [*(row[0] or "" for row in stored), ended.err, ended.out]:
            if error := _PYTHON_ERROR.search(text):
                found.append(f"a raw error: {text[max(0, error.start() - 80) :][:300]}")
                break
        if stage.last("tasks", "status") == "failed":
            found.append(f"its task failed for good: {stage.last('tasks', 'stop_reason')}")
        is_listed = stage.rows("SELECT 1 FROM runs WHERE trial_of IS NULL")
        if is_listed and not stage.call("report", "--format", "html").out:
            found.append(f"it has no report: {stage.said[-1].err[-400:]}")
        return found + self._ugliness()

    def _set(self):
        self._stage.set_as_kept()
        self._provider.reset()

    def _begin(self, blow=None, extra=()):
        stage, queues = self._stage, self._operation.queues
        if not queues:
            return stage.call(*self._command, *extra, blow=blow)
        if (queued := stage.call(*queues.split(), *extra)).code:
            return queued
        return stage.call(*self._command, blow=blow, until=lambda: is_queue_empty(stage))

    def _is_whole_or_as_before(self):
        if "again with --force" in self._stage.said[-1].err:  # It says that they are only a part.
            return True
        now = self._stage.outputs()
        if any(name.startswith("bundle") for name in self._outputs):
            return list(now) in (list(self._older), list(self._outputs))
        return all(text in (self._older.get(n), self._outputs.get(n)) for n, text in now.items())

    def _counted_usd(self):
        return sum(row[0] for row in self._stage.rows("SELECT drawn FROM budgets")) / 1e6

    def _leftovers(self):
        checks = {
            "an escrow is frozen": "budgets WHERE frozen IS NOT NULL AND escrow_spent IS NULL",
            "a lease is held": "leases",
            "a batch is open": "batches WHERE ending IS NULL",
        }
        found = [say for say, rows in checks.items() if self._stage.rows(f"SELECT 1 FROM {rows}")]
        return found + ["the store is damaged"] * bool(self._stage.is_damaged())

    def _leaks(self):
        stage = self._stage
        secrets = [KEY, *([stage.postgres.password] if stage.postgres else [])]
        said = "".join(ended.out + ended.err for ended in stage.said)
        places = stage.all_that_is_kept() | {"what it printed": said.encode()}
        return [
            f"a secret is in {place}"
            for place, content in places.items()
            if any(secret.encode() in content for secret in secrets)
        ]

    def _ugliness(self):
        found = self._leaks()
        for ended in self._stage.said:
            if ended.is_hung:
                found.append(f"it hung: {ended.err[-400:]}")
            if match := _UNFORESEEN.search(ended.err + ended.out):
                text = ended.err + ended.out
                found.append(
                    f"unforeseen: {text[max(0, match.start() - 200) :][:500]} … {text[-500:]}"
                )
        return found


def _difference(expected, found):
    expected, found = str(expected), str(found)
    pairs = enumerate(zip(expected, found, strict=False))
    start = max(0, next((n for n, (a, b) in pairs if a != b), 0) - 60)
    return f"…{found[start : start + 200]} in place of …{expected[start : start + 200]}"

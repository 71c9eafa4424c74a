"""`--server`: the commands' operations, done over HTTP."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from calibrant.domain.findings import RunSummary
from calibrant.domain.progress import Progress
from calibrant.domain.run import UNDER_WAY
from calibrant.errors import CalibrantError, InputError, NotFoundError, UnreachableError
from calibrant.features.reports.conducting import NOT_GATED, best_first
from calibrant.features.reports.gating import names_a_rival
from calibrant.features.reports.outcome import Outcome
from calibrant.features.runs.blocking import wait_for
from calibrant.interfaces.cli.progress import TerminalListener
from calibrant.interfaces.cli.uploading import STAND_INS
from calibrant.interfaces.client.clients import AsyncClient, Client
from calibrant.interfaces.client.methods import ROUTES
from calibrant.operations.evaluating import (
    GateRuns,
    gate_runs,
    grade_answers,
)
from calibrant.operations.operation import Operation, Relay

_GO_LOCAL = "leave out --server and unset CALIBRANT_SERVER"
_WHY_NOT = {
    "index_documents": (
        "A server indexes documents when it runs or releases a rag system. To index them here, "
        f"{_GO_LOCAL}."
    ),
}
_NO_ROUTE = (
    "This cannot be done through a server, as no API key gives that right. Run it on the server's "
    f"own machine, and there {_GO_LOCAL}."
)


@contextmanager
def server_caller(url: str) -> Iterator["ServerCaller"]:
    with Client(url) as client:
        caller = ServerCaller(client)
        try:
            yield caller
        except KeyboardInterrupt:
            if not caller.has_set_work_going:
                raise
            raise CalibrantError(f"Interrupted. {caller.what_goes_on()}") from None
        except UnreachableError as error:
            if not caller.run_ids:
                raise
            raise UnreachableError(f"{error.message} {caller.what_goes_on()}") from None


class ServerCaller(Relay):
    def __init__(self, client: Client) -> None:
        super().__init__(TerminalListener())
        self._client = client
        self.has_set_work_going = False
        self.run_ids: list[str] = []

    def perform(self, operation: Operation[Any, Any], fields: Mapping[str, Any]) -> Any:
        if operation.name in STAND_INS:
            return STAND_INS[operation.name](self, dict(fields))
        if operation.route is None:
            raise InputError(_WHY_NOT.get(operation.name, _NO_ROUTE), field="server")
        if issubclass(operation.output, Outcome) and operation.spends_money:
            return self._to_the_end(operation, fields)
        return self._send(operation, fields)

    def what_goes_on(self) -> str:
        option = f"--server {self._client.url}"
        if not self.run_ids:
            return (
                f"The server goes on with what it has begun. `calibrant runs {option}` lists its "
                f"runs, and `calibrant cancel RUN {option}` stops one."
            )
        runs = " ".join(self.run_ids)
        return f"The run goes on at the server. To stop it: calibrant cancel {runs} {option}"

    def follow(self, run: RunSummary) -> None:
        """Show a run's progress until it has ended."""
        wait_for(self._follow([run]))

    def _send(self, operation: Operation[Any, Any], fields: Mapping[str, Any]) -> Any:
        self.has_set_work_going |= operation.spends_money
        output = self._client._perform(ROUTES[operation.name], fields)
        if isinstance(output, Outcome):
            self.run_ids = [run.id for run in output.runs if run.status in UNDER_WAY]
        elif operation.spends_money and hasattr(output, "run_id"):
            self.run_ids = [output.run_id]
        for notice in getattr(output, "notices", ()):
            if not notice.startswith(NOT_GATED):  # It is applied from here.
                self.listener.notice(notice)
        return output

    def _to_the_end(self, operation: Operation[Any, Any], fields: Mapping[str, Any]) -> Outcome:
        """A server queues a large run, and cannot gate it until it has ended."""
        # Settled now: `last`, or a system's name, will soon mean the new run.
        baselines = [self._run_id(each) for each in fields.get("baselines", [])]
        can_wait = "gate_later" in operation.input.model_fields and not fields.get("background")
        later = {"gate_later": True} if can_wait else {}
        outcome: Outcome = self._send(operation, {**fields, **later})
        if self.run_ids and operation is not gate_runs and not fields.get("background"):
            wait_for(self._follow(outcome.runs))
            self.run_ids = []
            outcome = self._concluded(outcome.runs, fields, baselines)
            if operation is grade_answers:
                outcome = best_first(outcome)
        self.has_set_work_going, self.run_ids = False, []
        return Outcome(
            runs=outcome.runs,
            comparisons=outcome.comparisons,
            gates=outcome.gates,
            notices=self.listener.notices,
        )

    def _concluded(
        self, runs: Sequence[RunSummary], fields: Mapping[str, Any], baselines: list[str]
    ) -> Outcome:
        ids = [run.id for run in runs]
        if not baselines and fields.get("fail_under") is None:
            return self._client.summarize_runs(runs=ids)
        options = {name: value for name, value in fields.items() if name in GateRuns.model_fields}
        options.pop("batch", None)  # It was for the runs.
        if not names_a_rival(fields.get("baselines", []), [run.system for run in runs]):
            options["baselines"] = baselines
        gated: Outcome = self._send(gate_runs, options | {"runs": ids})
        return gated

    def _run_id(self, reference: str) -> str:
        with suppress(NotFoundError):  # It may name a system that is about to be run.
            return self._client.get_run(reference).id
        return reference

    async def _follow(self, runs: Sequence[RunSummary]) -> None:
        progress = [Progress(run.system, run.result_count) for run in runs]
        pairs = list(zip(progress, runs, strict=True))
        for counters, run in pairs:
            _update(counters, run)
        async with AsyncClient(self._client.url) as client:
            with self.listener.watch(progress):
                await asyncio.gather(
                    *(
                        client.wait_for_run(run.id, on_progress=partial(_update, counters))
                        for counters, run in pairs
                    )
                )


def _update(progress: Progress, run: RunSummary) -> None:
    progress.done = run.result_count - run.pending_count
    progress.scored = run.scored_count
    progress.score_sum = (run.score or 0) * run.scored_count
    progress.cost_usd = run.cost_usd

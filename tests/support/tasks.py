"""A kind of task for tests: one trial, and a review if it is asked for."""

from calibrant.domain.record import Record
from calibrant.features.runs import resuming
from calibrant.features.runs.options import CallOptions, Choices
from calibrant.features.runs.starting import draft_runs
from calibrant.features.suites.loading import load_file
from calibrant.features.tasks.active import Pause
from calibrant.features.tasks.managing import create_task


class Errand(Record):
    needs_review: bool = False


class Done(Record):
    trial: str | None = None
    is_reviewed: bool = False


def carry_out(task):
    caller, done = task.caller, task.state(Done)
    task.tell("Trying")
    launch = task.launch(CallOptions(concurrency=2), for_trials=True)
    if done.trial:
        resuming.resume(launch, [caller.workspace.runs.get(done.trial)])
    else:
        suite = load_file(caller, caller.folder / "suite.yaml", {})
        launch.create(draft_runs(launch, suite, Choices()), suite="support")
        task.save(done := done.model_copy(update={"trial": launch.runs()[0].run.id}))
    task.execute(launch)
    if task.request(Errand).needs_review and not done.is_reviewed:
        raise Pause("review", "Have a look.")


def new_errand(caller, escrow_usd=1.0, **request):
    return create_task(caller, "errand", Errand(**request), worst_case_usd=escrow_usd)

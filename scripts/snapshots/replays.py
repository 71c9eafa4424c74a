"""The steps that each workflow takes, in order. Recovery finds their records by position."""

import inspect
from collections import defaultdict
from contextlib import ExitStack, nullcontext
from importlib import import_module
from itertools import groupby
from pkgutil import iter_modules
from unittest.mock import patch

from calibrant import jobs

_TICKET = ["ws", "run", 1, 1]
_CHUNK = [_TICKET, 0, 100, False]

# By workflow and situation: its arguments, and what its steps returned, both as they are stored.
# Between them the situations take every branch. Add to them; a workflow in a queue may be in any.
SITUATIONS = {
    "carry_out_run": {
        "a small run": ([_TICKET], {"size_up": [[12, False, False]], "finish": [True]}),
        "a run that was cancelled": ([_TICKET], {"size_up": [[0, False, False]], "finish": [True]}),
        "a run with documents, by batch": (
            [_TICKET],
            {"size_up": [[101, True, False]], "may_go_by_batch": [True], "finish": [True]},
        ),
        "a large run": ([_TICKET], {"size_up": [[30_000, False, False]], "finish": [True]}),
        "a huge run": ([_TICKET], {"size_up": [[100_000, False, False]], "finish": [True]}),
        "a run until decided": ([_TICKET], {"size_up": [[500, False, True]], "finish": [True]}),
        "a run that is left undone": ([_TICKET], {"size_up": [[12, False, False]]}),
    },
    "admit_chunk": {"any chunk": (_CHUNK, {})},
    "await_chunk": {"any chunk": (_CHUNK, {})},
    "carry_out_task": {"any task": ([["ws", "task", 1]], {})},
}


def workflow_steps():
    modules = [import_module(each.name) for each in iter_modules(jobs.__path__, "calibrant.jobs.")]
    functions = {_name_of(each): each for module in modules for each in vars(module).values()}
    return {
        f"the workflow {name}": {
            "is": {
                f"steps for {situation}": _steps_of(functions[name], *stored, modules)
                for situation, stored in situations.items()
            }
        }
        for name, situations in SITUATIONS.items()
        if name in functions
    }


def _steps_of(workflow, arguments, results, modules):
    recorder = _Recorder(results)
    stand_ins = {"DBOS": recorder, "stopping_on_error": nullcontext}
    with ExitStack() as stack:
        for module in modules:
            for name, value in list(vars(module).items()):
                if stand_in := stand_ins.get(name) or (_name_of(value) and recorder.step(value)):
                    stack.enter_context(patch.object(module, name, stand_in))
        try:
            inspect.unwrap(workflow)(*arguments)
        except Exception as error:  # It can no longer read what was stored.
            recorder.taken.append((f"fails with {error!r}", ""))
    return ", ".join(_in_short(list(same)) for _, same in groupby(recorder.taken, lambda t: t[0]))


def _in_short(same):
    name, arguments = same[-1]
    return f"{name}{arguments}" if len(same) == 1 else f"{len(same)} of {name}, to {arguments}"


def _name_of(value):
    return getattr(value, "dbos_function_name", None) if inspect.isfunction(value) else None


class _Recorder:
    """Stands for the steps and for DBOS, any call to which takes a position too."""

    def __init__(self, results):
        self.taken = []
        self._results = defaultdict(list, {name: list(each) for name, each in results.items()})

    def step(self, function):
        name = _name_of(function)

        def take(*arguments, **keywords):
            inspect.signature(function).bind(*arguments, **keywords)
            self.taken.append((name, ""))
            return self._results[name].pop(0) if self._results[name] else None

        take.dbos_function_name = name
        return take

    def __getattr__(self, method):
        def call(*arguments):
            """A child workflow's arguments are stored with it, so they count too."""
            children = [name for each in arguments if (name := _name_of(each))]
            numbers = [each for each in arguments if isinstance(each, int)]
            self.taken.append((" ".join([method, *children]), str(numbers)))

        return call

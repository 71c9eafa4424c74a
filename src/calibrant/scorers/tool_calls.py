"""The `tool-calls` scorer."""

import json
from collections.abc import Sequence

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case, ToolCall
from calibrant.domain.record import digest
from calibrant.domain.score import Score
from calibrant.domain.text import shortened
from calibrant.scorers.base import Scorer
from calibrant.scorers.wording import listed

_REVISION = 1


class ToolCalls(Scorer):
    """The system made the tool calls that the test expects."""

    def __init__(
        self,
        ordered: bool = False,
        allow_extra_calls: bool = False,
        allow_extra_arguments: bool = False,
    ) -> None:
        self._ordered = ordered
        self._allow_extra_calls = allow_extra_calls
        self._allow_extra_arguments = allow_extra_arguments

    @property
    def version(self) -> str:
        options = [self._ordered, self._allow_extra_calls, self._allow_extra_arguments]
        return digest(["tool-calls", _REVISION, options])

    def skip_reason(self, case: Case) -> str | None:
        return "the test has no expected tool calls" if case.tool_calls is None else None

    async def score(self, case: Case, answer: Answer) -> Score:
        expected, made = case.tool_calls or [], answer.tool_calls
        pairs = self._pair_up(expected, made)
        met = set(pairs.values())
        missing = [call for index, call in enumerate(expected) if index not in met]
        extra = [call for index, call in enumerate(made) if index not in pairs]
        if missing or (extra and not self._allow_extra_calls):
            problems = [("Missing", missing), ("Not expected", extra)]
            reasoning = " ".join(f"{what}: {_shown(calls)}." for what, calls in problems if calls)
            return Score(score=0, reasoning=reasoning)
        if self._ordered and not self._in_order(expected, made):
            reasoning = f"Wrong order. Expected {_shown(expected)}; got {_shown(made)}."
            return Score(score=0, reasoning=reasoning)
        return Score(score=1, reasoning=f"Called {_shown(made) or 'no tool'}, as expected.")

    def _pair_up(self, expected: Sequence[ToolCall], made: Sequence[ToolCall]) -> dict[int, int]:
        """For as many calls made as possible, the expected call that each one meets."""
        pairs: dict[int, int] = {}

        # A loose expectation gives up its call to a strict one, if it can find another.
        def place(wanted: int, tried: set[int]) -> bool:
            fitting = [i for i, call in enumerate(made) if self._meets(call, expected[wanted])]
            for index in sorted(fitting, key=pairs.__contains__):
                if index not in tried:
                    tried.add(index)
                    if index not in pairs or place(pairs[index], tried):
                        pairs[index] = wanted
                        return True
            return False

        for wanted in range(len(expected)):
            place(wanted, set())
        return pairs

    def _in_order(self, expected: Sequence[ToolCall], made: Sequence[ToolCall]) -> bool:
        later = iter(made)
        return all(any(self._meets(call, wanted) for call in later) for wanted in expected)

    def _meets(self, call: ToolCall, wanted: ToolCall) -> bool:
        if call.name != wanted.name:
            return False
        if wanted.arguments is None:
            return True
        given = call.arguments or {}
        if self._allow_extra_arguments:
            given = {name: value for name, value in given.items() if name in wanted.arguments}
        return _same_json(given, wanted.arguments)


def _same_json(a: object, b: object) -> bool:
    """Equality as JSON has it: 1 is 1.0, but not true."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same_json(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_same_json, a, b))
    return a == b and isinstance(a, bool) == isinstance(b, bool)


def _shown(calls: Sequence[ToolCall]) -> str:
    return listed([f"{call.name}({_shown_arguments(call)})" for call in calls])


def _shown_arguments(call: ToolCall) -> str:
    if not call.arguments:
        return ""
    return shortened(json.dumps(call.arguments, ensure_ascii=False, default=str), 200)

import pytest

from calibrant.domain.answer import Answer
from calibrant.domain.case import ToolCall
from tests.support.scoring import build, grade

FIND, PAY = ToolCall(name="find", arguments={"n": 1}), ToolCall(name="pay", arguments={})
ANY_FIND = ToolCall(name="find")


def find(**arguments):
    return ToolCall(name="find", arguments=arguments)


@pytest.mark.parametrize(
    ("expected", "made", "options", "score"),
    [
        ([FIND, PAY], [PAY, FIND], {}, 1),
        ([FIND, PAY], [PAY, FIND], {"ordered": True}, 0),
        ([FIND, PAY], [PAY, FIND, PAY], {"ordered": True, "allow_extra_calls": True}, 1),
        ([FIND], [FIND, PAY], {}, 0),
        ([FIND, FIND], [FIND], {}, 0),
        ([ANY_FIND, FIND], [FIND, find(n=2)], {}, 1),
        ([FIND], [find(n=1.0)], {}, 1),
        ([FIND], [find(n=True)], {}, 0),
        ([FIND], [find(n=1, page=2)], {}, 0),
        ([FIND], [find(n=1, page=2)], {"allow_extra_arguments": True}, 1),
        ([], [], {}, 1),
        ([], [PAY], {}, 0),
        (None, [PAY], {}, None),
    ],
)
async def test_calls(expected, made, options, score):
    answer = Answer(text="", tool_calls=made)
    assert (await grade(build("tool-calls", **options), answer, tool_calls=expected)).score == score


async def test_the_reasoning_shows_both_sides():
    answer = Answer(text="", tool_calls=[find(n=2)])
    verdict = await grade(build("tool-calls"), answer, tool_calls=[FIND])
    assert verdict.reasoning == 'Missing: find({"n": 1}). Not expected: find({"n": 2}).'

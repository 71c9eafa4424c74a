import asyncio
import sys
import threading
import time
from types import SimpleNamespace as Object

import pytest

from calibrant.domain.case import Case
from calibrant.errors import CallError
from calibrant.systems.function import FunctionSystem

CASE = Case(question="hi")


async def shout(question):
    return question.upper()


async def stream(question):
    for letter in question.upper():
        yield letter


@pytest.mark.parametrize(
    "function", [str.upper, shout, stream, lambda q: shout(q), lambda q: (c for c in q.upper())]
)
async def test_kinds_of_function(function):
    assert (await FunctionSystem(function).answer(CASE)).text == "HI"


@pytest.mark.parametrize(
    ("streamed", "texts"),
    [
        (
            iter([{"question": "hi"}, {"context": ["abc"]}, {"answer": "H"}, {"answer": "I"}]),
            ["abc"],
        ),
        (Object(response="", response_gen=iter("HI"), source_nodes=["abc"]), ["abc"]),
        (Object(achat_stream=1, async_response_gen=lambda: stream("hi"), source_nodes=[]), []),
        (iter([Object(delta="H", text="H"), Object(delta="I", text="HI")]), None),
        (iter([{"choices": [{"delta": {"content": "HI"}}]}, {"choices": []}]), None),
    ],
)
async def test_a_library_s_stream_gives_its_text_and_its_contexts(streamed, texts):
    answer = await FunctionSystem(lambda question: streamed).answer(CASE)
    assert (answer.text, answer.contexts and [each.text for each in answer.contexts]) == (
        "HI",
        texts,
    )


@pytest.mark.parametrize(
    "kind", [ValueError, SystemExit, TimeoutError, StopIteration, asyncio.CancelledError]
)
async def test_whatever_it_raises_fails_only_its_test(kind):
    def crash(question):
        raise kind("boom")

    with pytest.raises(CallError, match="raised"):
        await FunctionSystem(crash).answer(CASE)


async def test_an_async_function_that_exits_is_located():
    async def leave(question):
        sys.exit(3)

    with pytest.raises(CallError, match=r"SystemExit: 3 \(test_function.py, line"):
        await FunctionSystem(leave).answer(CASE)


async def test_a_hang_times_out():
    released = threading.Event()
    for function in (lambda q: released.wait(), lambda q: asyncio.sleep(60)):
        with pytest.raises(CallError, match="timed out"):
            await FunctionSystem(function, timeout=0.05).answer(CASE)
    released.set()


async def test_cancelling_is_not_an_error_of_the_system():
    call = asyncio.create_task(FunctionSystem(lambda q: asyncio.sleep(60)).answer(CASE))
    await asyncio.sleep(0.02)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call


async def test_the_function_cannot_change_the_test():
    case = Case(question=[{"role": "user", "content": "hi"}])
    assert (await FunctionSystem(lambda q: q[0].pop("content")).answer(case)).text == "hi"
    assert case.question == [{"role": "user", "content": "hi"}]


async def test_rpm():
    system = FunctionSystem(shout, rpm=600)
    started = time.monotonic()
    await asyncio.gather(*(system.answer(CASE) for _ in range(3)))
    assert time.monotonic() - started >= 0.19


async def test_a_response_that_is_not_streamed_is_not_asked_for_its_stream():
    class Response:
        response = "HI"
        response_gen = property(lambda self: 1 / 0)

    assert (await FunctionSystem(lambda question: Response()).answer(CASE)).text == "HI"

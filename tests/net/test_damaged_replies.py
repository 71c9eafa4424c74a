"""The reader of HTTP replies, and of what an error asks for, on any bytes."""

import asyncio
import math
from contextlib import suppress
from unittest.mock import Mock

from hypothesis import given

from calibrant.net.direct import _Connection
from calibrant.net.failures import SentError
from calibrant.net.problems import read_problem
from tests.support.fuzzing import as_bytes, chances, examples, mutated

FRAMINGS = [
    "Content-Length: 5\r\n\r\nhello",
    "Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3;x=y\r\nllo\r\n0\r\nTrailer: 1\r\n\r\n",
    "Connection: close\r\n\r\nhello",
]
WAITS = ["2", "1.5e3", "Wed, 21 Oct 2099 07:28:00 GMT", "Sunday, 06-Nov-94 08:49:37 +0100"]
ERROR = '[{"error": {"message": "Slow down.", "details": [{"retryDelay": "1.5s"}]}}]'


async def received(data, chance):
    """What is made of `data` when it comes in pieces of any size, and the connection closes."""
    connection = _Connection()
    connection.connection_made(Mock(spec=["write", "abort"]))
    reply = connection.send(b"")
    while data and connection.is_open:
        size = chance.choice([1, 2, 7, 1000])
        connection.data_received(data[:size])
        data = data[size:]
    connection.eof_received()
    return reply.result()


@examples(100)
@given(chance=chances)
def test_a_reply_is_read_whole_however_it_arrives_and_never_left_waiting(chance):
    async def check():
        framing = chance.choice(FRAMINGS)
        interim = chance.choice(["", "HTTP/1.1 100 Continue\r\n\r\n"])
        text = f"{interim}HTTP/1.1 200 OK\r\nX-A: b\r\n{framing}"
        status, headers, body = await received(text.encode(), chance)
        assert (status, headers["x-a"], body) == (200, "b", b"hello")
        with suppress(SentError):
            await received(as_bytes(mutated(text, chance)), chance)
        if "close" not in framing:
            with suppress(SentError):
                cut = await received(text[: chance.randrange(len(text))].encode(), chance)
                raise AssertionError(f"a reply that was cut short was taken for {cut}")

    asyncio.run(check())


@examples(200)
@given(chance=chances)
def test_any_error_asks_for_a_finite_wait_or_none(chance):
    headers = {
        chance.choice(["retry-after", "retry-after-ms"]): mutated(chance.choice(WAITS), chance)
    }
    problem = read_problem(429, headers, as_bytes(mutated(ERROR, chance)).decode(errors="replace"))
    assert problem.wait is None or 0 <= problem.wait < math.inf
    assert len(str(problem).encode()) < 2000

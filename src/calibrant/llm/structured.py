"""Asking a model for JSON: one retry, and never paying twice for a usable reply."""

import asyncio
import hashlib
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from calibrant.domain.case import Message
from calibrant.errors import CallError
from calibrant.llm.chat import ChatModel
from calibrant.llm.json_reply import UnusableReplyError
from calibrant.llm.protocols import Cache
from calibrant.llm.usage import Bill, Forecast
from calibrant.llm.wire import MALFORMED, Completion, Prompt
from calibrant.net.bodies import decode, encode
from calibrant.net.problems import RejectedError

T = TypeVar("T")

MAY_QUOTE_ANY_TEST = "reply:"
"""Starts the keys of replies that go whenever an end user's test is erased."""

_REMINDER = (
    "\n\nAn earlier reply to this could not be used. Send one short JSON object in exactly the "
    "form described, with no text before or after it, and quote no other JSON."
)


class Outcome(NamedTuple, Generic[T]):
    value: T | None
    """None if there was no usable reply."""
    failure: str | None
    reply: str | None
    model: str | None
    """The name that the server reported, if it replied at all."""
    cost_usd: float | None


class _Flight:
    """A request on its way, which others with the same cache key wait for."""

    def __init__(self) -> None:
        self.landed = asyncio.Event()
        self.outcome: Outcome[Any] | None = None


# Not kept on a model: the runs of one command have a pool each, and may share a cache.
_flights: dict[tuple[int, int, str], _Flight] = {}


async def ask_for_json(
    model: ChatModel,
    messages: list[Message],
    schema: dict[str, Any],
    read: Callable[[str], T],
    *,
    repeat: int = 0,
    key_prefix: str = MAY_QUOTE_ANY_TEST,
) -> Outcome[T]:
    """`read` turns a reply into a value, or raises `UnusableReplyError`.

    The messages must ask for the JSON in words, since the schema is not always sent.
    A `CallError` becomes the outcome's failure; a `RunStoppedError` passes through.
    """
    cache = model.cache
    if cache is None:
        return await _ask(model, messages, schema, read)
    key = key_prefix + cache_key(model, messages, repeat)
    flight_key = id(asyncio.get_running_loop()), id(cache), key
    # If the caller who sent the request is cancelled or stopped, the next in line sends it.
    while flight := _flights.get(flight_key):
        await flight.landed.wait()
        if flight.outcome is not None:
            return flight.outcome._replace(cost_usd=0.0)
    if (cached := from_cache(model, cache, key, read)) is not None:
        return cached
    flight = _flights[flight_key] = _Flight()
    try:
        outcome = flight.outcome = await _ask(model, messages, schema, read)
        if outcome.failure is None:
            _remember(model, cache, key, outcome)
        return outcome
    finally:
        del _flights[flight_key]
        flight.landed.set()


def first_prompt(model: ChatModel, messages: list[Message], schema: dict[str, Any]) -> Prompt:
    """What `ask_for_json` would send first."""
    return Prompt(messages, schema=schema if model.wants_schema else None)


def accept_reply(
    model: ChatModel,
    key: str | None,
    completion: Completion,
    read: Callable[[str], T],
    cost_usd: float | None,
) -> Outcome[T] | None:
    """Read and cache a reply that came by another way than `ask_for_json`. None if unusable."""
    try:
        value = read(_whole_text(completion))
    except UnusableReplyError:
        return None
    outcome = Outcome(value, None, completion.text, completion.model, cost_usd)
    if model.cache is not None and key is not None:
        _remember(model, model.cache, key, outcome)
    return outcome


def forecast_json(
    model: ChatModel, messages: list[Message], schema: dict[str, Any], typical_output_tokens: int
) -> Forecast:
    typical = model.forecast(Prompt(messages), typical_output_tokens)
    longest = Prompt(_with_reminder(messages), schema=schema)
    worst = model.forecast(longest, typical_output_tokens).max_cost_usd
    return typical._replace(max_cost_usd=None if worst is None else 2 * worst)


def cache_key(model: ChatModel, messages: list[Message], repeat: int) -> str:
    """From the request as first configured, so that what is learnt on the way changes no key."""
    request = model.wire.request(Prompt(messages), "max_tokens")
    return hashlib.sha256(encode([model.wire.url, repeat, sorted(request.items())])).hexdigest()


def _real_name_key(model: ChatModel) -> str:
    return "real-name:" + hashlib.sha256(encode([model.wire.url, model.spec.model])).hexdigest()


def _remember(model: ChatModel, cache: Cache, key: str, outcome: Outcome[Any]) -> None:
    cache.put(key, encode({"model": outcome.model, "text": outcome.reply}).decode())
    if outcome.model and outcome.model != model.real_name:
        model.real_name = outcome.model
        cache.put(_real_name_key(model), outcome.model)


def from_cache(
    model: ChatModel, cache: Cache, key: str, read: Callable[[str], T]
) -> Outcome[T] | None:
    stored = cache.get(key)
    if stored is None:
        return None
    try:
        entry = decode(stored)
        # A server can move a name to another model. The old one's replies are then asked anew.
        if cache.get(_real_name_key(model)) not in (None, entry["model"]):
            return None
        return Outcome(read(entry["text"]), None, entry["text"], entry["model"], 0.0)
    except (UnusableReplyError, *MALFORMED):
        return None


async def _ask(
    model: ChatModel, messages: list[Message], schema: dict[str, Any], read: Callable[[str], T]
) -> Outcome[T]:
    bill = model.new_bill()
    reply = reported_name = None
    failure = ""
    for is_retry in (False, True):
        # An unknown server is sent a schema only once the model has failed without one.
        with_schema = is_retry if model.wants_schema is None else model.wants_schema
        prompt = Prompt(
            _with_reminder(messages) if is_retry else messages,
            schema=schema if with_schema else None,
        )
        try:
            completion = await _complete(model, prompt, bill)
        except CallError as error:
            failure = f"{failure} The retry failed: {error.message}" if failure else error.message
            return Outcome(None, failure, reply, reported_name, bill.cost_usd)
        reply, reported_name = completion.raw_text or reply, completion.model
        try:
            value = read(_whole_text(completion))
        except UnusableReplyError as unusable:
            failure = f"The reply {unusable}."
            continue
        if with_schema and model.wants_schema is None:
            model.wants_schema = True
        return Outcome(value, None, completion.text, reported_name, bill.cost_usd)
    failure = f"No usable reply after a retry. {failure}"
    return Outcome(None, failure, reply or "", reported_name, bill.cost_usd)


async def _complete(model: ChatModel, prompt: Prompt, bill: Bill) -> Completion:
    try:
        return await model.complete(prompt, bill)
    except RejectedError as error:
        if prompt.schema is None or error.problem.is_too_long or error.problem.is_moderated:
            raise
    # Servers word this refusal in many ways. The proof is that the request passes without.
    completion = await model.complete(prompt._replace(schema=None), bill)
    model.wants_schema = False
    return completion


def _whole_text(completion: Completion) -> str:
    if completion.declined:
        raise UnusableReplyError("was a refusal, or was filtered by the provider")
    if completion.truncated:
        raise UnusableReplyError("was cut off at the output cap; raise `max_output_tokens`")
    if not completion.text or completion.text.isspace():
        raise UnusableReplyError("is empty")
    return completion.text


def _with_reminder(messages: list[Message]) -> list[Message]:
    last = messages[-1]
    return [*messages[:-1], {**last, "content": last["content"] + _REMINDER}]

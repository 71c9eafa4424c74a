"""From the verdicts that a run lacks to batches that fit a provider's limits and the cap."""

from collections.abc import Container, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from calibrant.domain.record import new_id
from calibrant.llm.batch.offers import PRICE_SHARE
from calibrant.llm.batch.provider import BatchProvider
from calibrant.net.bodies import encode
from calibrant.scorers.judged.base import JudgeCall, JudgedScorer
from calibrant.scorers.judged.jury import is_settled
from calibrant.store.batches import Order, Room
from calibrant.store.budget import micro_dollars
from calibrant.store.results import Slot


class Need(NamedTuple):
    position: int
    repeat: int
    scorer: str
    call: JudgeCall


@dataclass
class BatchDraft:
    lines: IO[bytes]
    id: str = field(default_factory=lambda: new_id("calibrant"))
    orders: list[Order] = field(default_factory=list)
    worst_case: int = 0


def line_id(batch_id: str, number: int) -> str:
    return f"{batch_id}-{number}"


def needs_of(
    slots: Iterable[Slot],
    scorers: Mapping[str, JudgedScorer],
    tried: Container[tuple[int, int, str]],
) -> Iterator[Need]:
    """The calls that answered tests lack, less those that the cache answers or will answer."""
    seen = set()
    for position, case, result in slots:
        if result.answer is None or result.status != "pending":
            continue
        for key, scorer in scorers.items():
            if is_settled(key, result.scores):
                continue
            if (call := scorer.call_for(case, result.answer)) is None:
                continue
            if scorer.judge.cache is not None:
                if call.key in seen:
                    continue
                seen.add(call.key)
            if (position, result.repeat, key) not in tried:
                yield Need(position, result.repeat, key, call)


class Packer:
    """Fills batches in the tests' order, until the money runs out."""

    def __init__(self, room: Room | None) -> None:
        self._room = room
        self._packed = 0

    def pack(self, needs: Iterable[Need], provider: BatchProvider) -> Generator[BatchDraft]:
        """A draft's file is closed when the next is asked for."""
        with TemporaryFile() as lines:
            draft = BatchDraft(lines)
            for need in needs:
                request, worst_usd = provider.model.request(need.call.prompt)
                worst_case = micro_dollars((worst_usd or 0) * PRICE_SHARE)
                if not self._take(worst_case):
                    break
                line = encode(provider.line(line_id(draft.id, len(draft.orders)), request)) + b"\n"
                is_full = len(draft.orders) == provider.max_lines
                if draft.orders and (is_full or lines.tell() + len(line) > provider.max_bytes):
                    yield draft
                    lines.seek(0)
                    lines.truncate()
                    draft = BatchDraft(lines)
                    line = encode(provider.line(line_id(draft.id, 0), request)) + b"\n"
                lines.write(line)
                key = None if provider.model.cache is None else need.call.key
                draft.orders.append(Order(need.position, need.repeat, need.scorer, key, worst_case))
                draft.worst_case += worst_case
            if draft.orders:
                yield draft

    def _take(self, amount: int) -> bool:
        # A share too small for one call must not keep every run from the money.
        room = self._room
        if room and amount and self._packed + amount > (room.share if self._packed else room.left):
            return False
        self._packed += amount
        return True

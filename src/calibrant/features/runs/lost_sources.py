"""Tests whose source no retrieval can find, because a `rag` system's indexes do not hold it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from pathlib import PurePosixPath
from typing import NamedTuple

from calibrant.domain.case import Case, Span
from calibrant.domain.index import Exclusion, IndexInfo
from calibrant.domain.release import Setup
from calibrant.domain.system import RagSpec
from calibrant.domain.text import words
from calibrant.features.releases.setups import library_of
from calibrant.features.workspaces.caller import Caller
from calibrant.scorers.sources import DocumentNames

_NAMED_AT_MOST = 5
_NEIGHBOURS = 100
_PLACE_IN_CHUNK_ID = re.compile(r"#\d+-\d+(?:~\w+)?\Z")


class _Wanted(NamedTuple):
    position: int
    test_id: str
    doc: str
    span: Span | None
    passages: list[str]


def notice_lost_sources(
    caller: Caller, name: str, setup: Setup | None, tests: Iterable[Case]
) -> None:
    """Such a test would look like a failure of retrieval, where the fault is in the test."""
    if setup is None or not isinstance(setup.spec, RagSpec):
        return
    by_name: dict[str, list[_Wanted]] = defaultdict(list)
    total = 0
    for total, case in enumerate(tests, 1):
        for wanted in _wanted_by(case, total):
            by_name[wanted.doc].append(wanted)
    if not by_name:
        return
    library = library_of(caller)
    held = {index.id: library.documents(index.id) for index in setup.indexes}
    docs = [doc for each in held.values() for doc in each]
    names = DocumentNames(docs)
    by_doc: dict[str | None, list[_Wanted]] = defaultdict(list)
    for doc, wanting in by_name.items():
        by_doc[names.find(doc)] += wanting
    # The cause of an unknown document is costly to word, so it waits until the test is named.
    lost: dict[int, tuple[_Wanted, str | None]] = {
        wanted.position: (wanted, None) for wanted in by_doc.pop(None, [])
    }
    exclusions = defaultdict(list)
    for exclusion in setup.spec.exclusions:
        exclusions[exclusion.doc].append(exclusion)
    patched = {patch.doc for patch in setup.spec.patches}
    for index_id, own in held.items():
        for doc, text in library.texts(index_id, [doc for doc in own if doc in by_doc]):
            faults = _faults(by_doc[doc], text, exclusions[doc], is_patched=doc in patched)
            lost |= {wanted.position: (wanted, f"{doc} {fault}") for wanted, fault in faults}
    if not lost:
        return
    lines = [
        f"The source of {len(lost):,} of {total:,} tests is not in the documents of {name!r} as "
        "the test gives it, so a failure to retrieve it says nothing about the system. "
        "Correct the tests, or the documents:"
    ]
    for position in sorted(lost)[:_NAMED_AT_MOST]:
        wanted, cause = lost[position]
        cause = cause or _why_unknown(wanted.doc, docs, setup.indexes)
        lines.append(f"  {wanted.test_id!r} (test {position}): {cause}")
    if len(lost) > _NAMED_AT_MOST:
        lines.append(f"  and {len(lost) - _NAMED_AT_MOST:,} more.")
    caller.listener.notice("\n".join(lines))


def _wanted_by(case: Case, position: int) -> Iterator[_Wanted]:
    if case.doc and (case.span or not case.context_ids):
        yield _Wanted(position, case.id, case.doc, case.span, case.passages)
        return
    for context_id in case.context_ids:
        yield _Wanted(position, case.id, _PLACE_IN_CHUNK_ID.sub("", context_id), None, [])


def _faults(
    wanting: list[_Wanted], text: str, exclusions: list[Exclusion], *, is_patched: bool
) -> Iterator[tuple[_Wanted, str]]:
    """Each fault completes the document's name."""
    whole = None
    for wanted in wanting:
        start, end = wanted.span or (0, len(text))
        place = f"[{start}, {end})"
        if end > len(text):
            yield wanted, f"has {len(text):,} characters, and the span {place} goes past its end."
        elif any(not e.span or (e.span[0] <= start and end <= e.span[1]) for e in exclusions):
            yield wanted, f"is under `exclusions`{f' at {place}' if wanted.span else ''}."
        elif wanted.span:
            if wanted.passages and not any(_agree(p, text[start:end]) for p in wanted.passages):
                yield wanted, f"has other text at {place} than the test's `passages`."
        elif not is_patched and (reworded := [p for p in wanted.passages if p not in text]):
            whole = whole or _spaced(text)
            if any(_spaced(passage) not in whole for passage in reworded):
                yield wanted, "does not hold the test's `passages`."


def _agree(passage: str, at_span: str) -> bool:
    """A span may be a part of its passage, or the passage a part of its span."""
    if passage == at_span:
        return True
    shorter, longer = sorted(map(_spaced, (passage, at_span)), key=len)
    return shorter in longer


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def _why_unknown(doc: str, docs: Collection[str], indexes: Sequence[IndexInfo]) -> str:
    skipped = {each.doc: each.reason for index in indexes for each in index.skipped}
    if found := DocumentNames(skipped).find(doc):
        return f"{found} was skipped, as {skipped[found]}."
    guess = "".join(f" Did you mean {each!r}?" for each in _nearest(doc, docs))
    return f"no document {doc!r} is indexed.{guess}"


def _nearest(doc: str, docs: Collection[str]) -> list[str]:
    """The same file in another folder, or else the most alike of those that start or end alike."""
    stem = PurePosixPath(doc.replace("\\", "/")).stem.casefold()
    same = [
        each
        for each in docs
        if stem in each.casefold() and PurePosixPath(each).stem.casefold() == stem
    ]
    candidates: set[str] = set()
    for step in (1, -1):
        ordered = sorted(each[::step] for each in same or docs)
        at = bisect_left(ordered, doc[::step])
        candidates.update(e[::step] for e in ordered[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS])
    return get_close_matches(doc, candidates, n=1, cutoff=0 if same else 0.6)

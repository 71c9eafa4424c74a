"""Chunks that keep appearing behind wrong answers, each confirmed by running without it."""

from collections.abc import Mapping, Sequence

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.index import Exclusion
from calibrant.domain.phrases import counted
from calibrant.domain.release import Setup
from calibrant.domain.system import RagSpec
from calibrant.domain.text import words
from calibrant.domain.tuning import FlaggedChunk, Passage
from calibrant.features.tuning.changing import documents_of, with_edits
from calibrant.features.tuning.places import Place, joined, places_of
from calibrant.features.tuning.suspects import REPEATED, Suspect, find_suspects
from calibrant.features.tuning.trials import Trial, Trials

TRIALS_AT_MOST = 5
"""Flagging costs at most this many trials on its tests: the setup's own, a control, and the rest
for running without suspects."""
TRIALS_WITHOUT_SUSPECTS = TRIALS_AT_MOST - 2

_MOST_SUSPECTS = 40
_CLEAR_CHANGE = 0.2
"""A test whose score moves by less has not got better or worse."""


def flag_chunks(trials: Trials, setup: Setup, tests: Sequence[Case]) -> list[FlaggedChunk]:
    """Surest first; none unless the system is `rag`. Asked again, it costs nothing."""
    if not isinstance(setup.spec, RagSpec):
        return []
    return _Inquiry(trials, setup, setup.spec, tests).flagged()


class _Inquiry:
    def __init__(self, trials: Trials, setup: Setup, spec: RagSpec, tests: Sequence[Case]) -> None:
        self._trials = trials
        self._setup = setup
        self._patched = [Place(patch.doc, patch.span) for patch in spec.patches]
        self._trial = trials.run(setup, tests)
        sources = documents_of(trials.task.caller, setup).values()
        self._texts = {doc: text for texts in sources for doc, text in texts.items()}
        self._answers_left = TRIALS_WITHOUT_SUSPECTS * len(tests)

    def flagged(self) -> list[FlaggedChunk]:
        suspects = find_suspects(self._trial.rows, self._texts, self._trials.subject.threshold)
        suspects = suspects[:_MOST_SUSPECTS]
        flagged: dict[Place, FlaggedChunk] = {}
        for number, suspect in enumerate(suspects, 1):
            if any(place.holds(suspect.place) for place in flagged):
                continue
            self._trials.task.tell(f"Running without suspect chunk {number} of {len(suspects)}")
            if chunk := self._confirmed(suspect):
                found = Place(chunk.doc, chunk.span)
                flagged = {at: each for at, each in flagged.items() if not found.holds(at)}
                flagged[found] = chunk
        return list(flagged.values())

    def _confirmed(self, suspect: Suspect) -> FlaggedChunk | None:
        """The least text whose absence does the most good."""
        extents = self._extents(suspect)
        tests = self._trial.tests_that_retrieved(extents[-1])
        best = None
        for place in extents:
            if len(tests) > self._answers_left or any(map(place.overlaps, self._patched)):
                break
            self._answers_left -= len(tests)
            exclusion = Exclusion(doc=place.doc, span=place.span)
            without = with_edits(self._trials.task.caller, self._setup, [exclusion])
            # These tests were picked for failing, so a system that varies would do better anyway.
            control = self._trials.run(self._setup, tests, key="control")
            chunk = self._judged(suspect, place, self._trials.run(without, tests), control)
            if chunk and (
                best is None or (chunk.gain, len(chunk.improved)) > (best.gain, len(best.improved))
            ):
                best = chunk
        return best

    def _extents(self, suspect: Suspect) -> list[Place]:
        """A copy's title or lead-in can go on outranking the source, once the copy is gone."""
        place, original = suspect.place, suspect.original
        extents = [place, joined([place, *suspect.chunks])]
        length = len(self._texts[place.doc])
        if original and original.doc != place.doc and 2 * (place.span[1] - place.span[0]) >= length:
            extents.append(Place(place.doc, (0, length)))
        return list(dict.fromkeys(extents))

    def _judged(
        self, suspect: Suspect, place: Place, without: Trial, control: Trial
    ) -> FlaggedChunk | None:
        gains = {pair.case.id: pair.gain for pair in without.pairs_with(control)}
        improved = [test for test, gain in gains.items() if gain >= _CLEAR_CHANGE]
        worsened = [test for test, gain in gains.items() if gain <= -_CLEAR_CHANGE]
        has_raised_a_score = bool(improved)
        mended = suspect.failures.intersection(improved)
        if suspect.original:
            set_right = _no_longer_misled(suspect, without, gains)
            improved += [test for test in set_right if test not in improved]
            is_confirmed = bool(mended or set_right) and len(improved) > len(worsened)
            cause = f"It repeats a passage of {suspect.original.doc}, with another answer."
        else:
            is_confirmed = len(mended) >= max(REPEATED, len(gains) / 2) and not worsened
            cause = f"It was behind {len(suspect.failures)} wrong answers, and no test needs it."
        if not is_confirmed:
            return None
        tests = f"{len(improved)} of the {counted(len(gains), 'test')} that retrieved it"
        effect = (
            f"{tests} got better, and {len(worsened) or 'none'} got worse"
            if has_raised_a_score
            else f"{tests} stopped drawing on it, but no score rose: it may be about something else"
        )
        return FlaggedChunk(
            **dict(self._passage(place)),
            line=self._texts[place.doc].count("\n", 0, place.span[0]) + 1,
            reason=f"{cause} Without it, {effect}.",
            gain=sum(gains.values()) / len(gains),
            test_count=len(gains),
            improved=improved,
            worsened=worsened,
            conflicts_with=suspect.original and self._passage(suspect.original),
        )

    def _passage(self, place: Place) -> Passage:
        return Passage(
            doc=place.doc, span=place.span, text=self._texts[place.doc][slice(*place.span)]
        )


def _no_longer_misled(suspect: Suspect, without: Trial, gains: Mapping[str, float]) -> list[str]:
    """The tests that lose the copy's words or get their source back, at no cost to their scores."""

    def is_set_right(test: str, answer: Answer) -> bool:
        sources, retrieved = suspect.displaced.get(test, ()), places_of(answer.contexts)
        has_its_source = any(source.overlaps(chunk) for source in sources for chunk in retrieved)
        return has_its_source or not suspect.misled.get(test, set()) <= set(words(answer.text))

    return [
        case.id
        for _, case, result in without.rows
        if result.answer
        and is_set_right(case.id, result.answer)
        and gains.get(case.id, 0) > -_CLEAR_CHANGE
    ]

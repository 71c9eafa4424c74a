"""From flagged chunks to exclusions and rewrites. Only a rewrite needs a model."""

from math import ceil

from calibrant.domain.autofix import STANDING, ProposedPatch
from calibrant.domain.release import Setup
from calibrant.domain.tuning import FlaggedChunk
from calibrant.errors import BudgetError, InputError
from calibrant.features.autofix.bench import Bench
from calibrant.features.autofix.patches import evidence_of, helps, new_patch, with_chunk_patches
from calibrant.features.autofix.proposer import rewrite_question
from calibrant.features.autofix.regression import regression_of
from calibrant.features.autofix.splits import for_tuning
from calibrant.features.tuning.flagging import flag_chunks
from calibrant.features.tuning.places import Place

MOST_REWRITES = 3
MOST_TRIES_TOGETHER = 3
LONGEST_REWRITTEN = 4_000


def patch_chunks(bench: Bench) -> None:
    """Each patch is tried by itself on the system as the iteration found it, then all together."""
    _Round(bench).carry_out()


def flag_what_is_left(bench: Bench) -> None:
    """Once the result is measured, the held-out tests can point at chunks too.

    These get no patch, since no test is left to measure one on.
    """
    known = bench.state.flagged_chunks
    cases = [case for part in bench.splits.for_chunks for case in part]
    try:
        found = flag_chunks(bench.trials, bench.setup(bench.state.best_edit), cases)
    except BudgetError:  # The result stands, and is not kept waiting for money.
        bench.note("The escrow ran out before the held-out tests were searched for bad chunks.")
        bench.save()
        return
    bench.save(flagged_chunks=[*known, *_new_among(found, known)])


def _new_among(found: list[FlaggedChunk], known: list[FlaggedChunk]) -> list[FlaggedChunk]:
    places = list(map(_place, known))
    return [chunk for chunk in found if not any(map(_place(chunk).overlaps, places))]


class _Round:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._number = len(bench.state.iterations)
        self._tests = for_tuning(bench.splits.for_chunks)
        earlier = [p for p in bench.state.chunk_patches if p.iteration < self._number]
        self._start = with_chunk_patches(bench.task.caller, bench.request.subject.baseline, earlier)

    def carry_out(self) -> None:
        bench = self._bench
        if f"flag {self._number}" not in bench.state.steps_done:
            self._flag()
        self._validate_waiting()
        for exclusion in self._costly_exclusions() if bench.request.proposer else ():
            if (step := f"rewrite {exclusion.id}") not in bench.state.steps_done:
                self._propose_rewrite(step, exclusion)
                self._validate_waiting()
        self._check_together()

    def _own(self) -> list[ProposedPatch]:
        patches = self._bench.state.patches
        return [p for p in patches if p.iteration == self._number and p.kind != "prompt-edit"]

    def _standing(self) -> list[ProposedPatch]:
        return [patch for patch in self._own() if patch.status in STANDING]

    def _with(self, *patches: ProposedPatch) -> Setup:
        return with_chunk_patches(self._bench.task.caller, self._start, patches)

    def _flag(self) -> None:
        bench = self._bench
        state = bench.state
        found = _new_among(
            flag_chunks(bench.trials, self._start, self._tests), state.flagged_chunks
        )
        for chunk in found:
            fields = {"doc": chunk.doc, "span": chunk.span, "reasoning": chunk.reason}
            state = state.with_patch(new_patch(state, "chunk-exclusion", chunk.text, "", **fields))
        bench.save(
            patches=state.patches,
            flagged_chunks=[*state.flagged_chunks, *found],
            steps_done=[*state.steps_done, f"flag {self._number}"],
        )

    def _costly_exclusions(self) -> list[ProposedPatch]:
        """Those that take away text which some test needs."""
        exclusions = (patch for patch in self._own() if patch.kind == "chunk-exclusion")
        costly = [p for p in exclusions if p.evidence and p.evidence.broken]
        return [p for p in costly if len(p.before) <= LONGEST_REWRITTEN][:MOST_REWRITES]

    def _propose_rewrite(self, step: str, exclusion: ProposedPatch) -> None:
        self._bench.task.tell(f"Iteration {self._number}: asking for a rewrite of {exclusion.doc}")
        question = rewrite_question(exclusion.before, self._trusted_beside(exclusion))
        place = {"doc": exclusion.doc, "span": exclusion.span}
        self._bench.propose(step, question, "chunk-rewrite", exclusion.before, **place)

    def _trusted_beside(self, patch: ProposedPatch) -> list[str]:
        flags = (c for c in self._bench.state.flagged_chunks if _place(c) == _place(patch))
        return [c.conflicts_with.text[:LONGEST_REWRITTEN] for c in flags if c.conflicts_with]

    def _validate_waiting(self) -> None:
        for patch in self._own():
            if patch.status == "trying":
                self._validate(patch)

    def _validate(self, patch: ProposedPatch) -> None:
        bench = self._bench
        bench.task.tell(f"Iteration {self._number}: trying the patch {patch.id} of {patch.doc}")
        standing = self._standing()
        rival = next((p for p in standing if _place(p) == _place(patch)), None)
        if objection := self._objection_to(patch, [p for p in standing if p is not rival]):
            bench.save_patch(patch, status="refused", verdict=objection)
            return

        tests = bench.trials.run(self._start, self._tests).tests_that_retrieved(_place(patch))
        before, after = (bench.trials.run(each, tests) for each in (self._start, self._with(patch)))
        evidence = evidence_of(before, after)
        patch = patch.model_copy(update={"evidence": evidence})
        if regression := regression_of(bench.trials, before, after):
            bench.save_patch(patch, status="refused", verdict=regression)
            return
        # An answer that gives the old fact beside the new one passes most scorers.
        is_outdated = patch.kind == "chunk-exclusion" and self._trusted_beside(patch)
        is_harmless = not evidence.broken and not helps(evidence_of(after, before))
        if not (helps(evidence) or (is_outdated and is_harmless)):
            verdict = "It raised no score, so the text stays."
            bench.save_patch(patch, status="dropped", verdict=verdict)
            return
        if rival:
            if not helps(evidence_of(bench.trials.run(self._with(rival), tests), after)):
                verdict = f"It did no better than the exclusion {rival.id}."
                bench.save_patch(patch, status="dropped", verdict=verdict)
                return
            verdict = f"The rewrite {patch.id} did better."
            bench.state = bench.state.with_patch(rival, status="dropped", verdict=verdict)
        verdict = "The tests that retrieve this text score higher with the patch."
        if not helps(evidence):
            verdict = "It contradicts the tests' source, and no score falls without it."
        release = bench.release_of(after.setup)
        bench.save_patch(patch, status="passed", verdict=verdict, release=release)

    def _objection_to(self, patch: ProposedPatch, others: list[ProposedPatch]) -> str | None:
        try:
            self._with(*others, patch)
        except InputError:
            return "It overlaps another edit of the same text."
        return self._bench.objection_to(patch.after, patch.before, *self._trusted_beside(patch))

    def _check_together(self) -> None:
        """What takes a chunk's place can do harm elsewhere. The least sure patches go first."""
        bench = self._bench
        for tries_left in range(MOST_TRIES_TOGETHER, 0, -1):
            step = f"together {self._number}.{tries_left}"
            if step in bench.state.steps_done or not (standing := self._standing()):
                continue
            setups = (self._start, self._with(*standing))
            before, after = (bench.trials.run(setup, self._tests) for setup in setups)
            if not (regression := regression_of(bench.trials, before, after)):
                return
            for patch in standing[-ceil(len(standing) / tries_left) :]:
                bench.state = bench.state.with_patch(patch, status="refused", verdict=regression)
            bench.save(steps_done=[*bench.state.steps_done, step])


def _place(located: ProposedPatch | FlaggedChunk) -> Place:
    assert located.doc and located.span
    return Place(located.doc, located.span)

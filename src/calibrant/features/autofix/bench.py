"""What the steps of a loop work with: its saved state, its tests, and trials of its patches."""

from collections.abc import Sequence
from typing import Any

from calibrant.domain.autofix import PatchKind, ProposedPatch
from calibrant.domain.case import Case
from calibrant.domain.release import Setup
from calibrant.features.autofix.copying import AnswerKey
from calibrant.features.autofix.patches import new_patch, with_chunk_patches
from calibrant.features.autofix.proposer import MOST_GROWTH, Proposal, Question, ask
from calibrant.features.autofix.records import LoopRequest, LoopState
from calibrant.features.autofix.splits import Splits, for_tuning
from calibrant.features.reports.formats.wording import some_of
from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tuning.changing import with_prompt
from calibrant.features.tuning.splitting import Split
from calibrant.features.tuning.subject import cases_of
from calibrant.features.tuning.trials import Trial, Trials
from calibrant.llm.structured import Outcome


class Bench:
    def __init__(self, task: ActiveTask) -> None:
        self.task = task
        self.request = request = task.request(LoopRequest)
        self.state = task.state(LoopState)
        options = request.options
        self.trials = Trials(task, request.subject, options.call_options)
        cases = cases_of(task.caller.workspace, request.subject)
        self.splits = Splits.of(cases, options.seed, edits_prompt=request.edits_prompt)
        self.answer_key = AnswerKey(cases)
        self._bases: dict[tuple[str, ...], Setup] = {}
        self._read: dict[tuple[str, ...], Trial] = {}

    @property
    def split(self) -> Split:
        """The one that prompts are tuned on, and that the loop's own scores come from."""
        has_chunk_patches = any(patch.kind != "prompt-edit" for patch in self.state.patches)
        return self.splits.beside_chunk_patches() if has_chunk_patches else self.splits.for_prompts

    def setup(self, edit: ProposedPatch | None = None) -> Setup:
        """The system with the chunk patches that stand, and this prompt edit."""
        patches = self.state.chunk_patches
        if (key := tuple(patch.id for patch in patches)) not in self._bases:
            baseline = self.request.subject.baseline
            self._bases[key] = with_chunk_patches(self.task.caller, baseline, patches)
        return with_prompt(self._bases[key], edit.after) if edit else self._bases[key]

    def trial(self, edit: ProposedPatch | None, tests: Sequence[Case] | None = None) -> Trial:
        """By default on all the tests used for tuning."""
        setup, tests = self.setup(edit), for_tuning(self.split) if tests is None else tests
        if (key := (setup.digest, *(case.id for case in tests))) not in self._read:
            self._read[key] = self.trials.run(setup, tests)
        return self._read[key]

    def release_of(self, setup: Setup) -> str:
        """The system had a release before the loop began, so this one is not active."""
        return self.task.caller.workspace.releases.put(self.request.subject.system, setup).id

    def save(self, **changes: Any) -> None:
        self.state = self.state.model_copy(update=changes)
        self.task.save(self.state)

    def save_patch(self, patch: ProposedPatch, **changes: Any) -> None:
        self.save(patches=self.state.with_patch(patch, **changes).patches)

    def with_iteration(self, **changes: Any) -> LoopState:
        *earlier, current = self.state.iterations
        iterations = [*earlier, current.model_copy(update=changes)]
        return self.state.model_copy(update={"iterations": iterations})

    def note(self, text: str) -> None:
        """On the latest iteration. The next save keeps it."""
        self.state = self.with_iteration(notes=[*self.state.iterations[-1].notes, text])

    def propose(
        self, step: str, question: Question, kind: PatchKind, before: str, **fields: Any
    ) -> None:
        """Ask the proposer, and save its reply as a patch to try, with the step as done."""
        assert self.request.proposer

        def save(outcome: Outcome[Proposal]) -> None:
            if (proposal := outcome.value) is None:
                self.note(f"The proposer made no {kind.replace('-', ' ')}. {outcome.failure}")
            else:
                fields["reasoning"] = proposal.reasoning
                patch = new_patch(self.state, kind, before, proposal.text, **fields)
                self.state = self.state.with_patch(patch)
            self.save(steps_done=[*self.state.steps_done, step])

        ask(self.task, self.request.proposer, question, save)

    def objection_to(self, text: str, original: str, *sources: str) -> str | None:
        """Why a text is refused without being tried. `sources` are what it may draw on."""
        if len(text) > len(original) + MOST_GROWTH:
            return f"It is more than {MOST_GROWTH:,} characters longer than the original."
        if copied := self.answer_key.copied_into(text, [original, *sources]):
            return f"It copies the answers or questions of tests: {some_of(copied)}."
        return None

"""Which tests each kind of patch may learn from, and which are held out from it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from calibrant.domain.case import Case
from calibrant.features.tuning.splitting import Split, split_tests


class Splits(NamedTuple):
    """A prompt must help groups that it never saw. A chunk patch can help only its own document."""

    for_chunks: Split
    for_prompts: Split

    @classmethod
    def of(cls, cases: Sequence[Case], seed: int, *, edits_prompt: bool) -> Self:
        """Raises `InputError` if the tests are too few."""
        by_question = split_tests(cases, seed, by="question")
        return cls(by_question, split_tests(cases, seed) if edits_prompt else by_question)

    def beside_chunk_patches(self) -> Split:
        """The prompts' split, less the tests that are held out for chunk patches."""
        reserved = {case.id for case in self.for_chunks.held_out}
        search, selection, held_out = self.for_prompts
        return Split(
            [case for case in search if case.id not in reserved],
            [case for case in selection if case.id not in reserved],
            [case for case in held_out if case.id in reserved],
        )

    def held_out(self, *, has_chunk_patches: bool, has_prompt_edit: bool) -> list[Case]:
        """The tests that nothing in the result has learnt from."""
        if not has_chunk_patches:
            return self.for_prompts.held_out
        return (self.beside_chunk_patches() if has_prompt_edit else self.for_chunks).held_out


def for_tuning(split: Split) -> list[Case]:
    return [*split.search, *split.selection]

"""Patches as people read them, and as a system takes them."""

from collections.abc import Sequence
from difflib import unified_diff
from statistics import fmean
from typing import Any

from calibrant.domain.autofix import PatchEvidence, PatchKind, ProposedPatch
from calibrant.domain.index import Exclusion, Patch
from calibrant.domain.release import Setup
from calibrant.domain.text import sentences
from calibrant.features.autofix.records import LoopState
from calibrant.features.tuning.changing import with_edits
from calibrant.features.tuning.trials import Trial
from calibrant.features.workspaces.caller import Caller

_IDS_KEPT = 50


def new_patch(
    state: LoopState, kind: PatchKind, before: str, after: str, **fields: Any
) -> ProposedPatch:
    return ProposedPatch(
        id=f"p{len(state.patches) + 1}",
        iteration=len(state.iterations),
        kind=kind,
        before=before,
        after=after,
        diff=diff_of(before, after),
        **fields,
    )


def diff_of(before: str, after: str) -> list[str]:
    """By sentence, since a prompt or a chunk is often one long line."""
    lines = list(unified_diff(sentences(before), sentences(after), lineterm="", n=2))[3:]
    return [" ..." if line.startswith("@@") else line for line in lines]


def with_chunk_patches(caller: Caller, setup: Setup, patches: Sequence[ProposedPatch]) -> Setup:
    return with_edits(caller, setup, *edits_of(patches)) if patches else setup


def edits_of(patches: Sequence[ProposedPatch]) -> tuple[list[Exclusion], list[Patch]]:
    """Chunk patches, as a `rag` system lists them."""
    exclusions, rewrites = [], []
    for patch in patches:
        assert patch.doc and patch.span
        if patch.kind == "chunk-exclusion":
            exclusions.append(Exclusion(doc=patch.doc, span=patch.span))
        else:
            rewrites.append(Patch(doc=patch.doc, span=patch.span, text=patch.after))
    return exclusions, rewrites


def evidence_of(before: Trial, after: Trial) -> PatchEvidence:
    pairs, then, now = after.pairs_with(before), before.passing, after.passing
    ids = [pair.case.id for pair in pairs]
    return PatchEvidence(
        test_count=len(pairs),
        score_before=fmean(pair.theirs for pair in pairs) if pairs else None,
        score_after=fmean(pair.ours for pair in pairs) if pairs else None,
        fixed=[each for each in ids if each in now and each not in then][:_IDS_KEPT],
        broken=[each for each in ids if each in then and each not in now][:_IDS_KEPT],
    )


def helps(evidence: PatchEvidence) -> bool:
    return (evidence.score_after or 0) > (evidence.score_before or 0) + 1e-9

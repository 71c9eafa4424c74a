"""Operations that decide among variants: ranking, running, prefiltering and graduating them."""

from typing import Any

from pydantic import Field

from calibrant.domain.arena import MOST_VARIANTS, Preset
from calibrant.domain.case import Question
from calibrant.domain.graduation import Graduation, PresetChange
from calibrant.domain.leaderboard import Leaderboard, Matchup
from calibrant.domain.prefilter import Prefilter, Savings
from calibrant.domain.record import Record
from calibrant.errors import InputError
from calibrant.features.arena.changes import roll_back
from calibrant.features.arena.graduating import GraduationTerms, graduate
from calibrant.features.arena.prefiltering import prefilter
from calibrant.features.arena.presets import find_preset
from calibrant.features.reports.conducting import EstimateSettings, RunSettings
from calibrant.features.runs.estimate import Estimate
from calibrant.features.runs.options import CallOptions, Dollars
from calibrant.features.suites.loading import find_suite, load_stored
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.arena import AnyPresetRequest, PresetRequest
from calibrant.operations.evaluating import (
    EstimateRun,
    MaxTests,
    RunOutcome,
    RunSuite,
    StoredSuite,
    estimate_run,
    multi_release_run,
)
from calibrant.operations.operation import operation
from calibrant.operations.paging import Page, PageRequest
from calibrant.store.arena.savings import savings_of
from calibrant.store.graduation.changes import read_changes


class RankMatchups(Record):
    matchups: list[Matchup] = Field(min_length=1)


class SuiteAndPreset(StoredSuite, AnyPresetRequest):
    def find_preset(self, caller: Caller) -> Preset:
        return find_preset(caller.workspace, self.preset)


class ArenaRun(SuiteAndPreset, MaxTests, RunSettings):
    pass


class EstimateArenaRun(SuiteAndPreset, MaxTests, EstimateSettings):
    pass


class ArenaPrefilter(SuiteAndPreset):
    question: Question | None = None
    """Without one, the prediction is each variant's overall mean."""
    variants: list[str] = Field(default_factory=list, max_length=MOST_VARIANTS)
    """Releases, in place of the preset's. With these, no preset is needed."""
    top_k: int | None = Field(None, ge=1, le=MOST_VARIANTS)
    """By default, the preset's `prefilterKeep`."""


class GraduateToArena(SuiteAndPreset, GraduationTerms):
    max_cost_usd: Dollars | None = None
    """For re-scoring the incumbent's answers, if they were graded differently."""


class ListChanges(PageRequest):
    preset: str | None = None
    """By default, all presets', deleted ones included."""


class RollBackPreset(PresetRequest):
    change: str | None = None
    """Only if this is the latest change that stands, so that asking twice does not undo two."""


class ChangeList(Page):
    changes: list[PresetChange]


@operation("POST arena/rank", "read")
def rank_matchups(caller: Caller, request: RankMatchups) -> Leaderboard:
    """Rate systems from picks between their answers, storing nothing."""
    from calibrant.features.arena.leaderboard import rank

    return rank(request.matchups)


@operation("GET arena/presets/{preset}/leaderboard", "read")
def get_arena_leaderboard(caller: Caller, request: PresetRequest) -> Leaderboard:
    """Rate a preset's variants from all its picks, with intervals and a check for position bias."""
    from calibrant.features.arena.leaderboard import matchups_of, rank

    preset = find_preset(caller.workspace, request.preset)
    return rank(matchups_of(caller.workspace.impressions.votes(preset.id)))


@operation("GET arena/presets/{preset}/savings", "read")
def get_arena_savings(caller: Caller, request: PresetRequest) -> Savings:
    """Say how many generations, and how much money, the prefilter has saved a preset."""
    return savings_of(caller.workspace.database, find_preset(caller.workspace, request.preset).id)


@operation("POST suites/{suite}/arena-run", "spend")
def arena_run(caller: Caller, request: ArenaRun) -> RunOutcome:
    """Run a suite against every variant of a preset; comparisons are corrected for their number.

    Under 10 tests, the reply holds the results. Larger runs come back queued.
    """
    return multi_release_run.handler(caller, RunSuite(**_for_variants(caller, request)))


@operation("POST suites/{suite}/arena-run/estimate", "read")
def estimate_arena_run(caller: Caller, request: EstimateArenaRun) -> Estimate:
    """Say what running a suite against a preset's variants would cost, without making a call."""
    return estimate_run.handler(caller, EstimateRun(**_for_variants(caller, request)))


@operation("POST suites/{suite}/arena-prefilter", "read")
def arena_prefilter(caller: Caller, request: ArenaPrefilter) -> Prefilter:
    """Predict variants' scores from their history, with no model call, and say which to keep."""
    workspace = caller.workspace
    suite = find_suite(workspace, request.suite)
    needs_preset = request.preset or not request.variants
    preset = request.find_preset(caller) if needs_preset else None
    return prefilter(workspace, preset, suite.id, request.variants, request.question, request.top_k)


@operation("POST suites/{suite}/graduate-to-arena", "write", spends_money=True)
def graduate_to_arena(caller: Caller, request: GraduateToArena) -> Graduation:
    """Show whether a release has beaten a preset's incumbent; in `apply` mode, put it live."""
    preset, suite = request.find_preset(caller), load_stored(caller, request.suite)
    return graduate(caller, preset, suite, request, CallOptions(max_cost_usd=request.max_cost_usd))


@operation("GET arena/changes", "read")
def list_arena_changes(caller: Caller, request: ListChanges) -> ChangeList:
    """List graduations, demotions and rollbacks with their evidence, newest first."""
    workspace = caller.workspace
    preset_id = None if request.preset is None else find_preset(workspace, request.preset).id
    page, next_start = request.take(
        read_changes(workspace.database, workspace.id, preset_id, request.start, request.limit + 1)
    )
    return ChangeList(changes=page, next_start=next_start)


@operation("POST arena/presets/{preset}/rollback", "write")
def roll_back_arena_preset(caller: Caller, request: RollBackPreset) -> PresetChange:
    """Undo a preset's latest graduation or demotion, and the routing that it changed."""
    return roll_back(caller, find_preset(caller.workspace, request.preset), request.change)


def _for_variants(caller: Caller, request: ArenaRun | EstimateArenaRun) -> dict[str, Any]:
    """The fields of the same request to the plain operation. The incumbent comes first."""
    preset = request.find_preset(caller)
    if request.systems or request.releases:
        raise InputError(
            "An arena run takes its systems from the preset. Leave out systems and releases.",
            field="releases",
        )
    if not preset.variants:
        raise InputError(f"The preset {preset.name!r} has no variants to run.", field="preset")
    given = request.model_fields_set - {"preset"}
    variants = sorted(preset.variants, key=lambda each: each != preset.incumbent)
    return {name: getattr(request, name) for name in given} | {"releases": variants}

"""Operations on the live arena: presets, impressions and picks."""

from typing import Any

from pydantic import Field

from calibrant.domain.arena import Outcome, PresetSettings
from calibrant.domain.end_users import Asked, LoggedImpression
from calibrant.domain.record import Record
from calibrant.features.arena import intake, judging, picks, presets
from calibrant.features.arena.asking import ask_variants
from calibrant.features.arena.view import ImpressionView, PresetView
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import operation
from calibrant.operations.paging import Page, PageRequest

MOST_IMPORTED = 1000
"""In one request."""


class PresetRequest(Record):
    preset: str
    """Its name or id."""


class AnyPresetRequest(Record):
    preset: str | None = None
    """Its name or id. May be left out where the workspace has one."""


class PresetFields(PresetSettings):
    incumbent: str | None = None
    """The variant that the others must beat. By default, the first that is active."""

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set}


class CreatePreset(PresetFields):
    name: str
    variants: list[str] = Field(default_factory=list)
    """Each `slug@version`, or a slug for the release that is active now."""


class EditPreset(PresetRequest, PresetFields):
    variants: list[str] | None = None
    """In place of those that it has."""


class AskArena(Asked, AnyPresetRequest):
    pass


class LogImpression(LoggedImpression, AnyPresetRequest):
    pass


class ImportPicks(AnyPresetRequest):
    impressions: list[LoggedImpression] = Field(min_length=1, max_length=MOST_IMPORTED)
    redact: bool = False
    """Redact e-mail addresses, phone and card numbers, whatever the workspace's policy."""


class ImpressionRequest(Record):
    impression: str


class PickAnswer(ImpressionRequest):
    winner: str | None = None
    """The better answer's label, such as A."""
    outcome: Outcome = "winner"
    """`tie` or `both-bad`, in place of a winner."""


class ListImpressions(AnyPresetRequest, PageRequest):
    picked: bool | None = None
    end_user: str | None = None


class JudgeImpressions(PresetRequest):
    limit: int = Field(100, ge=1, le=1000)
    """At most this many impressions."""
    retry_failed: bool = False
    """Also those on which the judge gave no usable verdict."""


class PresetList(Page):
    presets: list[PresetView]


class ImpressionList(Page):
    impressions: list[ImpressionView]


@operation("POST arena/presets", "write")
def create_arena_preset(caller: Caller, request: CreatePreset) -> PresetView:
    """Name the releases that people will compare."""
    made = presets.create_preset(
        caller, request.name, request.variants, request.incumbent, request.settings()
    )
    return PresetView.of(caller.workspace, made)


@operation("GET arena/presets", "read")
def list_arena_presets(caller: Caller, request: PageRequest) -> PresetList:
    """List the arena's presets."""
    page, next_start = request.cut(caller.workspace.presets.all())
    return PresetList(presets=PresetView.of_each(caller.workspace, page), next_start=next_start)


@operation("GET arena/presets/{preset}", "read")
def get_arena_preset(caller: Caller, request: PresetRequest) -> PresetView:
    """Read a preset, with how far its impressions have been scored."""
    return PresetView.of(caller.workspace, presets.find_preset(caller.workspace, request.preset))


@operation("PATCH arena/presets/{preset}", "write")
def edit_arena_preset(caller: Caller, request: EditPreset) -> PresetView:
    """Change a preset's variants or settings. What is left out stays."""
    changed = presets.edit_preset(
        caller, request.preset, request.variants, request.incumbent, request.settings()
    )
    return PresetView.of(caller.workspace, changed)


@operation("DELETE arena/presets/{preset}", "destroy")
def delete_arena_preset(caller: Caller, request: PresetRequest) -> PresetView:
    """Delete a preset with its impressions and picks. Tests promoted from them stay."""
    preset = presets.find_preset(caller.workspace, request.preset)
    view = PresetView.of(caller.workspace, preset)
    caller.workspace.presets.delete(preset)
    return view


@operation("POST arena/ask", "spend", is_live=True)
def ask_arena(caller: Caller, request: AskArena) -> ImpressionView:
    """Put a question to a preset's variants, and get their answers blind and shuffled."""
    preset = presets.find_preset(caller.workspace, request.preset)
    return ImpressionView.of(ask_variants(caller, preset, request))


@operation("POST arena/impressions", "write")
def log_impression(caller: Caller, request: LogImpression) -> ImpressionView:
    """Record answers that your own application showed, with the pick if there is one yet."""
    preset = presets.find_preset(caller.workspace, request.preset)
    return ImpressionView.of(intake.log_impression(caller, preset, request))


@operation("POST arena/impressions/bulk", "write")
def import_picks(caller: Caller, request: ImportPicks) -> intake.ImportedImpressions:
    """Record many earlier comparisons and their picks, all or none."""
    preset = presets.find_preset(caller.workspace, request.preset)
    return intake.import_impressions(caller, preset, request.impressions, redact=request.redact)


@operation("POST arena/impressions/{impression}/pick", "write")
def pick_answer(caller: Caller, request: PickAnswer) -> ImpressionView:
    """Record a person's pick: a winner, a tie or both bad. It is final, and ends the blinding."""
    picked = picks.record_pick(caller, request.impression, request.outcome, request.winner)
    return ImpressionView.of(picked)


@operation("GET arena/impressions/{impression}", "read")
def get_impression(caller: Caller, request: ImpressionRequest) -> ImpressionView:
    """Read an impression or a logged conversation."""
    return ImpressionView.of(picks.find_impression(caller.workspace, request.impression))


@operation("GET arena/impressions", "read")
def list_impressions(caller: Caller, request: ListImpressions) -> ImpressionList:
    """List a preset's impressions, newest first."""
    preset = presets.find_preset(caller.workspace, request.preset)
    found = caller.workspace.impressions.page(
        preset.id,
        request.start,
        request.limit + 1,
        picked=request.picked,
        end_user=request.end_user,
    )
    page, next_start = request.take(map(ImpressionView.of, found))
    return ImpressionList(impressions=page, next_start=next_start)


@operation("POST arena/presets/{preset}/judge", "spend")
def judge_impressions(caller: Caller, request: JudgeImpressions) -> judging.JudgingReport:
    """Score waiting impressions now, within the preset's daily budget. Workers do it unasked."""
    preset = presets.find_preset(caller.workspace, request.preset)
    return judging.judge_impressions(
        caller, preset, request.limit, retry_failed=request.retry_failed
    )

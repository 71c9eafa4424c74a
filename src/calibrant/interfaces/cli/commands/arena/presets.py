"""Commands about the arena's presets."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from calibrant.errors import InputError
from calibrant.interfaces.cli.invocation import Common, add_commands, new_app
from calibrant.interfaces.cli.options import RELEASE_HELP, given
from calibrant.interfaces.cli.references import suite_name

if TYPE_CHECKING:
    from calibrant.features.arena.view import PresetView
    from calibrant.features.workspaces.caller import Caller

PresetArgument = Annotated[str, Argument(metavar="PRESET", help="Its name or id.")]
PresetOption = Annotated[
    str | None,
    Option("--preset", metavar="PRESET", help="The preset, if the workspace has several."),
]


@dataclass(frozen=True)
class Settings:
    incumbent: Annotated[
        str | None, Option(metavar="RELEASE", help="The variant that the others must beat.")
    ] = None
    suite: Annotated[
        str | None,
        Option(
            "--suite",
            metavar="SUITE",
            help="Score impressions with this stored suite's scorers and judge.",
        ),
    ] = None
    scorer: Annotated[
        list[str] | None, Option(metavar="KEY", help="Score them with this. Repeatable.")
    ] = None
    judge: Annotated[str | None, Option(metavar="MODEL", help="Judge them with this.")] = None
    daily_answer_budget: Annotated[
        float | None, Option(metavar="USD", help="The most that answers cost a day (default 10).")
    ] = None
    daily_judge_budget: Annotated[
        float | None, Option(metavar="USD", help="The most that scoring costs a day (default 1).")
    ] = None
    timeout: Annotated[
        float | None,
        Option(metavar="SECONDS", help="How long to wait for the slowest variant (default 60)."),
    ] = None
    prefilter_keep: Annotated[
        int | None, Option(metavar="N", help="Warm variants asked each question (default 3).")
    ] = None
    auto_demote: Annotated[
        bool | None,
        Option(
            "--auto-demote/--no-auto-demote",
            help="Take out a variant once picks show it to be worse (default).",
            show_default=False,
        ),
    ] = None

    def fields(self) -> dict[str, Any]:
        return given(
            incumbent=self.incumbent,
            suite=self.suite and suite_name(self.suite),
            scorers=self.scorer,
            judge=self.judge,
            daily_answer_budget_usd=self.daily_answer_budget,
            daily_judge_budget_usd=self.daily_judge_budget,
            wait_seconds=self.timeout,
            prefilter_keep=self.prefilter_keep,
            auto_demote=self.auto_demote,
        )


def create(
    *,
    name: Annotated[str, Argument(metavar="NAME", help="What to call it.")],
    variants: Annotated[
        list[str] | None,
        Argument(metavar="[RELEASE]...", help=RELEASE_HELP),
    ] = None,
    settings: Settings,
    common: Common,
) -> None:
    """Name the releases that people will compare."""
    from calibrant.operations.arena import create_arena_preset

    with common.caller(runs_users_code=True) as caller:
        made = create_arena_preset(caller, name=name, variants=variants or [], **settings.fields())
    _show(made, common)


def edit(
    *,
    preset: PresetArgument,
    variants: Annotated[
        list[str] | None, Argument(metavar="[RELEASE]...", help="In place of its variants.")
    ] = None,
    settings: Settings,
    no_judging: Annotated[bool, Option("--no-judging", help="Stop scoring impressions.")] = False,
    common: Common,
) -> None:
    """Change a preset's variants or settings."""
    from calibrant.operations.arena import edit_arena_preset

    cleared: dict[str, Any] = {"suite": None, "scorers": [], "judge": None} if no_judging else {}
    fields = cleared | settings.fields() | given(variants=variants or None)
    with common.caller(runs_users_code=True) as caller:
        changed = edit_arena_preset(caller, preset=preset, **fields)
    _show(changed, common)


def show(preset: PresetArgument, common: Common) -> None:
    """Show a preset, and how far its impressions have been scored."""
    from calibrant.operations.arena import get_arena_preset

    with common.caller() as caller:
        found = get_arena_preset(caller, preset=preset)
    _show(found, common)


def list_(common: Common) -> None:
    """List presets."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.arena import show_presets
    from calibrant.operations.arena import list_arena_presets
    from calibrant.operations.paging import all_pages

    with common.caller() as caller:
        listed = all_pages(list_arena_presets, caller)
    print_json(listed) if common.json else show_presets(listed.presets)


def delete(preset: PresetArgument, common: Common) -> None:
    """Delete a preset with its impressions and picks."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.arena import delete_arena_preset

    with common.caller() as caller:
        deleted = delete_arena_preset(caller, preset=preset)
    print_json(deleted) if common.json else say(f"Deleted the preset {deleted.name!r}.")


def preset_named(caller: "Caller", preset: str | None) -> str:
    """A route needs a name, even where the workspace has only one preset."""
    from calibrant.operations.arena import list_arena_presets

    if preset is not None:
        return preset
    names = [each.name for each in list_arena_presets(caller).presets]
    if len(names) != 1:
        raise InputError(
            f"Name the preset with --preset: one of {', '.join(names)}."
            if names
            else "There is no preset yet. Make one with `calibrant arena presets create`.",
            field="preset",
        )
    return names[0]


def _show(preset: "PresetView", common: Common) -> None:
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.arena import show_preset

    print_json(preset) if common.json else show_preset(preset)


app = new_app("Make and change the sets of releases that people compare.")
add_commands(app, list_, show, create, edit, delete)

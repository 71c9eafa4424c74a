"""Commands that take end users' questions into suites, and their text out again."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from calibrant.errors import InputError, NotFoundError
from calibrant.interfaces.cli.commands.arena.presets import PresetOption
from calibrant.interfaces.cli.invocation import Common
from calibrant.interfaces.cli.options import AtMostOption, StoredSuiteArgument, TableArgument, given
from calibrant.interfaces.cli.references import suite_name

if TYPE_CHECKING:
    from calibrant.domain.end_users import Asked
    from calibrant.features.arena.intake import ImportedImpressions
    from calibrant.features.workspaces.caller import Caller
    from calibrant.files.remarks import Remarks

RedactOption = Annotated[
    bool, Option("--redact", help="Redact e-mail addresses, phone and card numbers.")
]

_BATCH_BYTES = 4_000_000


def import_picks(
    *,
    file: TableArgument,
    preset: PresetOption = None,
    redact: RedactOption = False,
    common: Common,
) -> None:
    """Import comparisons and picks from a file. A preset that is new is made."""
    from calibrant.files.end_user_logs import read_picks
    from calibrant.operations import arena

    with common.caller() as caller:
        batches = _batches(caller, file, read_picks)
        try:
            arena.list_impressions(caller, **given(preset=preset, limit=1))
        except NotFoundError:
            preset = arena.create_arena_preset(caller, name=preset or file.stem).name
            caller.listener.notice(f"Made the preset {preset!r}, with no variants to ask.")
        fields = given(preset=preset, redact=redact)
        parts = [arena.import_picks(caller, impressions=batch, **fields) for batch in batches]
    _show_imported(parts, "impression", common)


def import_conversations(
    *, file: TableArgument, redact: RedactOption = False, common: Common
) -> None:
    """Import logged conversations, so that they can be promoted."""
    from calibrant.files.end_user_logs import read_conversations
    from calibrant.operations.arena_learning import import_conversations as send

    with common.caller() as caller:
        batches = _batches(caller, file, read_conversations)
        parts = [send(caller, conversations=batch, redact=redact) for batch in batches]
    _show_imported(parts, "conversation", common)


def conversations(
    *,
    thumbs_down: Annotated[bool, Option("--thumbs-down", help="Only those that got one.")] = False,
    limit: AtMostOption = 20,
    common: Common,
) -> None:
    """List logged conversations."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.arena import show_impressions
    from calibrant.operations.arena_learning import list_conversations

    fields = given(feedback="down" if thumbs_down else None, limit=limit)
    with common.caller() as caller:
        listed = list_conversations(caller, **fields)
    print_json(listed) if common.json else show_impressions(listed.impressions)


def candidates(
    *,
    preset: PresetOption = None,
    suite: Annotated[
        str | None, Option("--suite", metavar="SUITE", help="Leave out only what this suite has.")
    ] = None,
    limit: AtMostOption = 20,
    common: Common,
) -> None:
    """List the picks on which the judge most disagreed with the person."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.arena import show_candidates
    from calibrant.operations.arena_learning import active_learning_candidates

    with common.caller() as caller:
        listed = active_learning_candidates(
            caller, **given(preset=preset, suite=suite and suite_name(suite), limit=limit)
        )
    print_json(listed) if common.json else show_candidates(listed)


def promote(
    *,
    suite: StoredSuiteArgument,
    impressions: Annotated[
        list[str], Argument(metavar="IMPRESSION...", help="Ids of picks or conversations.")
    ],
    common: Common,
) -> None:
    """Turn picks or conversations into tests, and queue their answers for rating."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.arena import show_promotion
    from calibrant.operations.arena_learning import promote_from_arena

    with common.caller(runs_users_code=True) as caller:
        promotion = promote_from_arena(caller, suite=suite_name(suite), impression_ids=impressions)
    print_json(promotion) if common.json else show_promotion(promotion, suite)


def references(suite: StoredSuiteArgument, common: Common) -> None:
    """List a suite's promoted tests that wait for a reference."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.arena import show_candidate_references
    from calibrant.operations.arena_learning import list_candidate_references
    from calibrant.operations.paging import all_pages

    with common.caller() as caller:
        listed = all_pages(list_candidate_references, caller, suite=suite_name(suite))
    print_json(listed) if common.json else show_candidate_references(listed.tests)


def confirm(
    *,
    suite: StoredSuiteArgument,
    test: Annotated[str, Argument(metavar="TEST", help="A promoted test's id.")],
    reference: Annotated[
        str | None, Option(metavar="TEXT", help="The right answer, in place of the picked one.")
    ] = None,
    reject: Annotated[bool, Option("--reject", help="The picked answer is not right.")] = False,
    common: Common,
) -> None:
    """Make a picked answer its test's reference."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.arena_learning import confirm_reference, reject_reference

    review = reject_reference if reject and reference is None else confirm_reference
    with common.caller(runs_users_code=True) as caller:
        reviewed = review(caller, **given(suite=suite_name(suite), test=test, reference=reference))
    state = "has its reference" if reviewed.references else "waits for a --reference"
    print_json(reviewed) if common.json else say(f"{reviewed.test_id} {state}.")


def redaction(
    *,
    detail: Annotated[
        list[str] | None, Option(metavar="KIND", help="email, phone, card or all. Repeatable.")
    ] = None,
    pattern: Annotated[
        list[str] | None, Option(metavar="REGEX", help="A pattern of your own. Repeatable.")
    ] = None,
    off: Annotated[bool, Option("--off", help="First drop all that is set.")] = False,
    common: Common,
) -> None:
    """Show, or add to, what is redacted from end users' text as it comes in."""
    from calibrant.domain.end_users import DETAILS, Redaction
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.arena_learning import get_redaction, set_redaction

    with common.caller() as caller:
        policy = Redaction() if off else get_redaction(caller)
        if detail or pattern or off:
            added = [
                each for kind in detail or [] for each in (DETAILS if kind == "all" else [kind])
            ]
            policy = set_redaction(
                caller,
                details=list(dict.fromkeys([*policy.details, *added])),
                patterns=list(dict.fromkeys([*policy.patterns, *(pattern or [])])),
            )
    named = ", ".join([*policy.details, *(f"/{each}/" for each in policy.patterns)])
    print_json(policy) if common.json else say(f"Redacted as it comes in: {named or 'nothing'}.")


def erase(
    *,
    impressions: Annotated[
        list[str] | None, Argument(metavar="[IMPRESSION]...", help="Their ids.")
    ] = None,
    end_user: Annotated[
        str | None, Option(metavar="ID", help="All that was sent with this end user's id.")
    ] = None,
    common: Common,
) -> None:
    """Erase an end user's text for good, wherever in the store it went."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.arena import show_erasure
    from calibrant.operations.arena_learning import erase_end_user_text

    if not (impressions or end_user):
        raise InputError("Name the impressions to erase, or give --end-user ID.")
    with common.caller() as caller:
        erased = erase_end_user_text(caller, end_user=end_user, impression_ids=impressions or [])
    print_json(erased) if common.json else show_erasure(erased)


def _batches(
    caller: "Caller", path: Path, read: Callable[[Path, "Remarks"], Iterator["Asked"]]
) -> Iterator[list[Any]]:
    """The whole file is checked before this returns, so that a bad row imports nothing."""
    from calibrant.files.remarks import Remarks
    from calibrant.operations.arena import MOST_IMPORTED

    remarks = Remarks(str(path))
    total = sum(1 for _ in read(path, remarks))
    caller.listener.notice_all(remarks.notices)

    def batches() -> Iterator[list[Any]]:
        batch: list[Any] = []
        size = 0
        for count, entry in enumerate(read(path, remarks), 1):
            batch.append(entry.model_dump(mode="json", exclude_defaults=True))
            size += len(entry.model_dump_json())
            if count == total or size > _BATCH_BYTES or len(batch) == MOST_IMPORTED:
                yield batch
                batch, size = [], 0
                if count < total:
                    caller.listener.step(f"Imported {count:,} of {total:,}")

    return batches()


def _show_imported(parts: list["ImportedImpressions"], noun: str, common: Common) -> None:
    from calibrant.domain.phrases import counted
    from calibrant.features.arena.intake import ImportedImpressions
    from calibrant.interfaces.cli.output import print_json, say

    whole = ImportedImpressions(
        impression_ids=[each for part in parts for each in part.impression_ids],
        added_count=sum(part.added_count for part in parts),
    )
    known = len(whole.impression_ids) - whole.added_count
    earlier = f" {known:,} had been imported before." if known else ""
    summary = f"Imported {counted(whole.added_count, noun)}.{earlier}"
    print_json(whole) if common.json else say(summary)

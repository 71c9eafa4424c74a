"""Answers that were given elsewhere: an application's own, a file's, and plain conversations."""

from collections.abc import Sequence
from datetime import UTC, datetime

from calibrant.domain.answer import Answer
from calibrant.domain.arena import Impression, Preset, Source, VariantAnswer
from calibrant.domain.case import question_text
from calibrant.domain.end_users import Asked, Conversation, LoggedImpression
from calibrant.domain.record import Record, new_id
from calibrant.domain.result import Result
from calibrant.errors import ConflictError, InputError
from calibrant.features.arena.picks import after_picks, find_impression, new_pick, record_pick
from calibrant.features.arena.redacting import Redactor, could_come_from
from calibrant.features.workspaces.caller import Caller
from calibrant.files.remarks import excerpt


class ImportedImpressions(Record):
    impression_ids: list[str]
    """One for each that was sent, in order."""
    added_count: int
    """The rest had been sent before, under the same `externalId`."""


def new_impression(
    caller: Caller,
    preset: Preset | None,
    source: Source,
    asked: Asked,
    answers: list[VariantAnswer],
) -> Impression:
    return Impression(
        id=new_id("imp"),
        preset_id=preset.id if preset else None,
        source=source,
        question=asked.question,
        answers=answers,
        incumbent=preset.incumbent if preset else None,
        end_user=asked.end_user,
        metadata=asked.metadata,
        created_by=caller.user,
        created_at=datetime.now(UTC),
    )


def require_same_question(earlier: Impression, asked: Asked) -> None:
    if earlier.erased_at:
        raise ConflictError(f"{earlier.id}, which has this externalId, has been erased.")
    if earlier.question != asked.question:
        raise ConflictError(
            f"The externalId {excerpt(asked.external_id)} belongs to {earlier.id}, which has "
            "another question. Give each question an id of its own.",
            field="externalId",
        )


def log_impression(caller: Caller, preset: Preset, logged: LoggedImpression) -> Impression:
    """Sent again with a pick, it gains that pick."""
    logged = Redactor.of(caller.workspace).record(logged)
    draft = _logged(caller, preset, "logged", logged)
    [impression_id] = _store(caller, preset, [logged], [draft]).impression_ids
    impression = find_impression(caller.workspace, impression_id)
    require_same_question(impression, logged)
    if draft.pick and impression_id != draft.id:
        return record_pick(caller, impression_id, draft.pick.outcome, draft.pick.winner)
    return impression


def import_impressions(
    caller: Caller, preset: Preset, entries: Sequence[LoggedImpression], *, redact: bool = False
) -> ImportedImpressions:
    """All of them or, if one is wrong, none."""
    redactor = Redactor.of(caller.workspace, all_details=redact)
    drafts = []
    for number, logged in enumerate(entries):
        try:
            drafts.append(_logged(caller, preset, "imported", redactor.record(logged)))
        except InputError as error:
            field = f"impressions[{number}]" + (f".{error.field}" if error.field else "")
            raise InputError(f"{field}: {error.message}", field=field) from None
    _refuse_shared_ids(caller, preset, entries)
    return _store(caller, preset, entries, drafts)


def import_conversations(
    caller: Caller, conversations: Sequence[Conversation], *, redact: bool = False
) -> ImportedImpressions:
    drafts = []
    for each in map(Redactor.of(caller.workspace, all_details=redact).record, conversations):
        result = Result(answer=Answer(text=each.answer, contexts=each.contexts))
        answers = [VariantAnswer(variant=each.variant, result=result)]
        draft = new_impression(caller, None, "conversation", each, answers)
        drafts.append(draft.model_copy(update={"feedback": each.feedback}))
    _refuse_shared_ids(caller, None, conversations)
    return _store(caller, None, conversations, drafts)


def _logged(caller: Caller, preset: Preset, source: Source, logged: LoggedImpression) -> Impression:
    variants = [each.variant for each in logged.answers]
    if repeated := next((each for each in variants if variants.count(each) > 1), None):
        raise InputError(
            f"Two answers are from the variant {excerpt(repeated)}. Keep one.", field="answers"
        )
    answers = [
        VariantAnswer(
            variant=each.variant,
            result=Result(answer=Answer(**{k: v for k, v in each if k != "variant"})),
        )
        for each in logged.answers
    ]
    impression = new_impression(caller, preset, source, logged, answers)
    if logged.outcome is None and logged.winner is None:
        return impression
    person = logged.picked_by or caller.user
    pick = new_pick(impression, logged.outcome or "winner", logged.winner, person)
    return impression.model_copy(update={"pick": pick})


def _store(
    caller: Caller, preset: Preset | None, entries: Sequence[Asked], drafts: Sequence[Impression]
) -> ImportedImpressions:
    keys = (entry.external_id for entry in entries)
    ids = caller.workspace.impressions.add(zip(keys, drafts, strict=True))
    added = [draft for draft, kept_id in zip(drafts, ids, strict=True) if draft.id == kept_id]
    if preset and any(each.pick for each in added):
        after_picks(caller, preset.id)
    return ImportedImpressions(impression_ids=ids, added_count=len(added))


def _refuse_shared_ids(caller: Caller, preset: Preset | None, entries: Sequence[Asked]) -> None:
    """Such as a session's id on each of its turns, of which only the first would be kept."""
    keyed = [(e.external_id, question_text(e.question)) for e in entries if e.external_id]
    preset_id = preset.id if preset else None
    earlier = caller.workspace.impressions.questions_under(preset_id, (key for key, _ in keyed))
    for key, question in keyed:
        if not could_come_from(earlier.setdefault(key, question), question):
            raise InputError(
                f"Two different questions have the id {excerpt(key)}, in this import or an "
                "earlier one. Give each question an id of its own, or none.",
                field="externalId",
            )

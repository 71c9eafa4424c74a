"""Tables of what end users asked: comparisons with their picks, and ordinary conversations."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from calibrant.domain.arena import Feedback
from calibrant.domain.end_users import Asked, Conversation, LoggedAnswer, LoggedImpression
from calibrant.domain.record import digest
from calibrant.files import cells, matchups
from calibrant.files.columns import FIELDS, column_key
from calibrant.files.remarks import Remarks, excerpt
from calibrant.files.row import Row
from calibrant.files.table import read_table
from calibrant.files.values import as_text, is_blank

Entry = TypeVar("Entry", bound=Asked)

_QUESTION, _ANSWER, _CONTEXTS = (
    tuple(map(column_key, FIELDS[field].names.split()))
    for field in ("question", "answer", "contexts")
)
_ID = ("externalid", "id", "conversationid", "impressionid", "messageid")
_END_USER = ("enduser", "enduserid", "userid", "customerid", "user")
_VARIANT = ("variant", "release", "system", "model")
_FEEDBACK = ("feedback", "thumbs", "thumb", "userfeedback", "rating", "vote", "helpful")
_THUMBS_DOWN = ("thumbsdown", "disliked")
_THUMBS: dict[str, Feedback | None] = {
    **dict.fromkeys(["up", "thumbsup", "👍", "good", "like", "positive", "yes", "true"], "up"),
    **dict.fromkeys(["down", "thumbsdown", "👎", "bad", "dislike", "negative"], "down"),
    **dict.fromkeys(["no", "false"], "down"),
    **dict.fromkeys(["none", "null", "na", "-"]),
}
_BOTH_BAD = ("bothbad", "tiebothbad", "neither")


def _paired(nouns: Collection[str]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(noun + end for noun in nouns for end in ends) for ends in ("a1", "b2"))


_ANSWERS = _paired(("answer", "response", "output", "completion"))
_PAIRED_CONTEXTS = _paired(("contexts", "context"))
_OF_PICKS = {
    *(*_QUESTION, *_ID, *_END_USER, *matchups.FIRST, *matchups.SECOND, *matchups.VOTES),
    *(name for names in (*_ANSWERS, *_PAIRED_CONTEXTS) for name in names),
}
_OF_CONVERSATIONS = {
    *(*_QUESTION, *_ANSWER, *_CONTEXTS, *_ID, *_END_USER, *_VARIANT, *_FEEDBACK, *_THUMBS_DOWN)
}


def read_picks(path: Path, remarks: Remarks) -> Iterator[LoggedImpression]:
    """A row with several raters' votes gives an impression for each."""
    spellings: dict[str, str] = {}
    return _entries(path, remarks, _OF_PICKS, lambda row: _picks_in(row, spellings))


def read_conversations(path: Path, remarks: Remarks) -> Iterator[Conversation]:
    return _entries(path, remarks, _OF_CONVERSATIONS, _conversation_in)


class _Cells:
    def __init__(self, row: Row) -> None:
        self.row = row
        self._by_key = {column_key(str(name)): value for name, value in row.values.items()}

    def has(self, names: Collection[str]) -> bool:
        return any(self._by_key.get(name) is not None for name in names)

    def read(self, names: Collection[str], reader: cells.CellReader = cells.read_name) -> Any:
        """From the first of these columns that is filled in; None if none is."""
        given = (self._by_key.get(name) for name in names)
        value = next((each for each in given if not is_blank(each)), None)
        return None if value is None else reader(value, self.row.flat)

    def asked(self) -> dict[str, Any]:
        if (question := self.read(_QUESTION, cells.read_question)) is None:
            raise ValueError("There is no question. Put it in a column `question`.")
        ids = {"external_id": self.read(_ID), "end_user": self.read(_END_USER)}
        return {"question": question, **ids}


def _entries(
    path: Path, remarks: Remarks, known: set[str], read: Callable[[_Cells], list[Entry]]
) -> Iterator[Entry]:
    """Each is given an id from its content, so that importing a file again adds only new rows."""
    seen: Counter[str] = Counter()
    for row in read_table(path, remarks, lambda name: column_key(name) in known):
        try:
            entries = read(_Cells(row))
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            remarks.problem(row.place, f"{first['loc'][-1]}: {cause}.")
            continue
        except ValueError as error:
            remarks.problem(row.place, str(error))
            continue
        if not entries:
            remarks.notice("Left out, since it has neither an answer nor feedback.", row.place)
        for entry in entries:
            content = digest(entry.model_dump(exclude_defaults=True))
            seen[content] += 1
            yield entry.model_copy(update={"external_id": f"row-{content}-{seen[content]}"})
    if not seen:
        raise remarks.fatal("", "There are no rows to import.")


def _picks_in(row: _Cells, spellings: dict[str, str]) -> list[LoggedImpression]:
    asked, answers = row.asked(), []
    systems = (matchups.FIRST, matchups.SECOND)
    for system, text, contexts in zip(systems, _ANSWERS, _PAIRED_CONTEXTS, strict=True):
        name = " ".join((row.read(system) or "").split())
        if not (name and row.has(text)):
            raise ValueError(
                "Two systems and their answers are needed, in the columns `system_a`, `system_b`, "
                "`answer_a` and `answer_b`. `calibrant arena rank` needs no answers."
            )
        answers.append(
            LoggedAnswer(
                variant=spellings.setdefault(name.casefold(), name),
                text=row.read(text, cells.read_text) or "",
                contexts=row.read(contexts, cells.read_contexts),
            )
        )
    a, b = (answer.variant for answer in answers)
    if a == b:
        raise ValueError(f"{excerpt(a)} is compared with itself. Remove the row, or rename one.")
    entries = []
    for rater, vote in _votes_in(row):
        side = matchups.side_of(vote, *(("", "") if rater else (a, b)))
        tie = "both-bad" if column_key(as_text(vote)) in _BOTH_BAD else "tie"
        pick = {"outcome": tie} if side == "tie" else {"winner": a if side == "a" else b}
        entries.append(LoggedImpression(**asked, answers=answers, picked_by=rater, **pick))
    return entries or [LoggedImpression(**asked, answers=answers)]


def _votes_in(row: _Cells) -> list[tuple[str | None, Any]]:
    given = row.read(matchups.VOTES, lambda value, _: matchups.unpacked(value))
    if given is None:
        columns = row.row.values.items()
        given = {name: v for name, v in columns if matchups.ONE_RATER.fullmatch(str(name))}
    votes: list[tuple[str | None, Any]]
    if isinstance(given, Mapping):
        votes = [(str(name).strip().removeprefix("human."), v) for name, v in given.items()]
    else:
        votes = [(None, vote) for vote in (given if isinstance(given, list) else [given])]
    return [(rater, vote) for rater, vote in votes if not is_blank(vote)]


def _conversation_in(row: _Cells) -> list[Conversation]:
    asked, answer = row.asked(), row.read(_ANSWER, cells.read_text)
    messages = asked["question"]
    if answer is None and isinstance(messages, list):
        replies = [at for at, each in enumerate(messages) if each["role"] == "assistant"]
        if replies and replies[-1]:  # What the person said after the last answer is left out.
            before, answer = (
                messages[: replies[-1]],
                as_text(messages[replies[-1]].get("content") or ""),
            )
            is_lone = len(before) == 1 and isinstance(before[0].get("content"), str)
            asked["question"] = before[0]["content"] if is_lone else before
    if answer is None and not row.has(_ANSWER):
        raise ValueError(
            "There is no answer. Put it in a column `answer`, or end `messages` with the "
            "assistant's."
        )
    feedback = row.read(_FEEDBACK, _read_feedback)
    if row.read(_THUMBS_DOWN, cells.read_boolean):
        feedback = "down"
    conversation = Conversation(
        **asked,
        answer=answer or "",
        variant=row.read(_VARIANT) or "logged",
        contexts=row.read(_CONTEXTS, cells.read_contexts),
        feedback=feedback,
    )
    return [conversation] if answer or feedback else []


def _read_feedback(value: Any, flat: bool) -> Feedback | None:
    text = as_text(value).strip()
    number = text.replace("−", "-").removesuffix(".0").removesuffix(",0")
    if number in ("1", "+1", "-1"):
        return "down" if number == "-1" else "up"
    if column_key(text) not in _THUMBS:
        raise ValueError(
            f"The feedback {excerpt(text)} could mean several things. "
            "Write `up` or `down`, or leave it empty."
        )
    return _THUMBS[column_key(text)]

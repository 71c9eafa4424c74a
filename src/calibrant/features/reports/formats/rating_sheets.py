"""Spreadsheets of answers for an expert to rate, and of the ratings given."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from calibrant.domain.case import question_text
from calibrant.domain.phrases import counted
from calibrant.domain.rating import Card, Rating, Rubric
from calibrant.errors import NotFoundError
from calibrant.features.calibration.answers import ResultFinder
from calibrant.features.calibration.importing import ImportedRatings
from calibrant.features.reports.formats.csv import Cell, table

_TO_READ = ["how_to_rate", "question", "answer", "references", "passages"]
_TO_FILL_IN = ["rating", "reasoning", "corrected_reference", "bad_question"]
_SUBJECT = ["rater", "result_id", "scorer", "rubric_version"]
_DETAILS = [
    *("rater_name", "rater_role", "test_id", "duration_ms", "offer_reason", "probability"),
    *("stale", "rated_at"),
]
_INSTRUCTIONS = (
    "Work from the top down. Under `rating`, put one of these numbers, or `skip`. If a reference "
    "is wrong, put the right answer under `corrected_reference`. If a question is unfit, say why "
    "under `bad_question`. Leave the last four columns as they are."
)


def blank_sheet(rubric: Rubric, cards: Sequence[Card], rater_id: str | None) -> Iterator[str]:
    """Blind: it names no system, and holds no score and no reason for an answer's being there."""
    levels = "\n".join(f"{level.score:g}: {level.description}" for level in rubric.levels[::-1])
    in_full = "\n\n".join([rubric.question, *rubric.guidance, levels, _INSTRUCTIONS])
    rows = (
        [
            rubric.question if at else in_full,
            card.question,
            "\n".join([card.answer, *(call.model_dump_json() for call in card.tool_calls)]),
            "The question should be refused."
            if card.expect_refusal
            else "\n".join(card.references),
            "\n\n".join(passage.text for passage in card.contexts),
            *[None] * len(_TO_FILL_IN),
            *_subject(rater_id, card),
        ]
        for at, card in enumerate(cards)
    )
    return table([*_TO_READ, *_TO_FILL_IN, *_SUBJECT], rows)


def ratings_sheet(ratings: Iterable[Rating], finder: ResultFinder) -> Iterator[str]:
    rows = (
        [
            *_texts(rating, finder),
            rating.score,
            rating.reasoning,
            *_subject(rating.rater.user_id, rating),
            rating.rater.display_name,
            rating.rater.role,
            rating.test_id,
            rating.duration_ms,
            rating.offer.reason,
            rating.offer.probability,
            rating.stale,
            rating.updated_at.isoformat(timespec="seconds"),
        ]
        for rating in finder.reading_ahead(ratings, lambda each: each.test_result_id)
    )
    return table(["question", "answer", "rating", "reasoning", *_SUBJECT, *_DETAILS], rows)


def took_in(imported: ImportedRatings) -> str:
    others = [
        (imported.skipped_count, f"{imported.skipped_count:,} skipped"),
        (imported.blank_count, f"{imported.blank_count:,} left blank"),
        (imported.stale_count, f"{imported.stale_count:,} stale, as the rubric has been edited"),
    ]
    notes = "".join(f"; {phrase}" for count, phrase in others if count)
    return f"Took in {counted(imported.rated_count, 'rating')}{notes}."


def _subject(rater_id: str | None, about: Card | Rating) -> list[Cell]:
    # Without the letter, a spreadsheet would round a version that happens to read as a number.
    return [rater_id, about.test_result_id, about.scorer_key, f"v{about.rubric_version}"]


def _texts(rating: Rating, finder: ResultFinder) -> list[Cell]:
    with suppress(NotFoundError):  # Its run is gone, and another holds the same answers.
        _, (_, case, result) = finder.row(rating.test_result_id)
        return [question_text(case.question), result.answer.text if result.answer else None]
    return [None, None]

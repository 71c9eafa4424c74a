"""Commands about people's ratings of stored answers, and what they say about the judges."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from calibrant.interfaces.cli.invocation import Common, add_commands, new_app
from calibrant.interfaces.cli.options import (
    JudgeCalls,
    OnlySuiteOption,
    RunArgument,
    ScaleOption,
    StoredSuiteArgument,
    TableArgument,
    given,
)
from calibrant.interfaces.cli.outcomes import carry_out
from calibrant.interfaces.cli.references import run_reference, suite_name

ResultArgument = Annotated[
    str, Argument(metavar="RESULT", help="Its id, as `ratings next` shows it.")
]
RaterOption = Annotated[str | None, Option(metavar="NAME", help="Who rates. By default, you.")]
WhoseOption = Annotated[str | None, Option(metavar="NAME", help="Only this rater's.")]
ScorerOption = Annotated[str | None, Option(metavar="KEY", help="The scorer that is rated.")]
OutOption = Annotated[
    Path | None, Option(metavar="FILE", help="A new .csv file. By default it is printed.")
]


@dataclass(frozen=True)
class Scope:
    suite: OnlySuiteOption = None
    run: Annotated[str | None, Option("--run", metavar="RUN", help="Only this run's answers.")] = (
        None
    )
    scorer: ScorerOption = None

    def fields(self) -> dict[str, Any]:
        return given(
            suite_id=self.suite and suite_name(self.suite), run_id=self.run, scorer_key=self.scorer
        )


def rater_named(name: str | None) -> dict[str, str] | None:
    return None if name is None else {"userId": name}


def sheet(
    *,
    scope: Scope,
    rater: RaterOption = None,
    limit: Annotated[int, Option(min=1, max=1000, metavar="N", help="How many answers.")] = 60,
    out: OutOption = None,
    common: Common,
) -> None:
    """Write a blind spreadsheet of answers for an expert to rate."""
    from calibrant.interfaces.cli.output import deliver
    from calibrant.operations.rating_sheets import get_rating_sheet

    _check_new_sheet(out)
    with common.caller() as caller:
        document = get_rating_sheet(caller, **scope.fields(), **given(rater_id=rater), limit=limit)
        deliver(document.chunks, out, as_json=common.json, is_json=False)


def import_(
    *,
    file: TableArgument,
    rater: Annotated[str | None, Option(metavar="NAME", help="For rows that name none.")] = None,
    scorer: Annotated[str | None, Option(metavar="KEY", help="For rows that name none.")] = None,
    run: Annotated[
        str | None, Option("--run", metavar="RUN", help="For rows that name a test, not a result.")
    ] = None,
    scale: ScaleOption = None,
    common: Common,
) -> None:
    """Take in a spreadsheet of ratings."""
    from calibrant.files.rating_sheet import read_rating_sheet
    from calibrant.files.remarks import Remarks
    from calibrant.files.scale import Scale
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.ratings import show_imported
    from calibrant.operations.rating_sheets import import_calibration_ratings

    remarks = Remarks(str(file))
    rows = read_rating_sheet(file, Scale.spelled(scale, "scale") if scale else Scale(), remarks)
    with common.caller() as caller:
        caller.listener.notice_all(remarks.notices)
        fields = given(rater=rater_named(rater), scorer_key=scorer, run_id=run)
        imported = import_calibration_ratings(caller, rows=rows, **fields)
    print_json(imported) if common.json else show_imported(imported)


def export(
    *, scope: Scope, rater: WhoseOption = None, out: OutOption = None, common: Common
) -> None:
    """Write the ratings as a spreadsheet."""
    from calibrant.interfaces.cli.output import deliver
    from calibrant.operations.rating_sheets import export_calibration_ratings

    _check_new_sheet(out)
    with common.caller() as caller:
        document = export_calibration_ratings(caller, **scope.fields(), **given(rater_id=rater))
        deliver(document.chunks, out, as_json=common.json, is_json=False)


def next_(
    *,
    scope: Scope,
    rater: RaterOption = None,
    limit: Annotated[int, Option(min=1, max=20, metavar="N", help="How many answers.")] = 10,
    common: Common,
) -> None:
    """Show the answers to rate next."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.ratings import show_cards
    from calibrant.operations.calibration import next_priority_for_calibration

    with common.caller() as caller:
        fields = scope.fields() | given(rater_id=rater, limit=limit)
        offered = next_priority_for_calibration(caller, **fields)
    print_json(offered) if common.json else show_cards(offered)


def add(
    *,
    result: ResultArgument,
    score: Annotated[float, Argument(metavar="SCORE", min=0, max=1, help="From 0 to 1.")],
    scorer: ScorerOption = None,
    rater: RaterOption = None,
    reason: Annotated[str | None, Option(metavar="TEXT", help="Why this score.")] = None,
    common: Common,
) -> None:
    """Rate one answer."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.calibration import create_calibration_rating

    with common.caller() as caller:
        fields = given(scorer_key=scorer, rater=rater_named(rater), reasoning=reason)
        rating = create_calibration_rating(caller, test_result_id=result, score=score, **fields)
    print_json(rating) if common.json else say(f"Recorded {rating.id} for {rating.scorer_key}.")


def skip(
    *,
    result: ResultArgument,
    scorer: ScorerOption = None,
    rater: RaterOption = None,
    common: Common,
) -> None:
    """Pass over one answer."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.calibration import skip_calibration_item

    with common.caller() as caller:
        fields = given(scorer_key=scorer, rater=rater_named(rater))
        skipped = skip_calibration_item(caller, test_result_id=result, **fields)
    print_json(skipped) if common.json else say(f"Skipped, as {skipped.id}.")


def retract(
    rating: Annotated[str, Argument(metavar="RATING", help="The id of a rating or a skip.")],
    common: Common,
) -> None:
    """Take back a rating or a skip."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.calibration import retract_calibration_rating

    with common.caller() as caller:
        retracted = retract_calibration_rating(caller, rating=rating)
    print_json(retracted) if common.json else say(f"Retracted {retracted.id}.")


def list_(*, scope: Scope, rater: WhoseOption = None, common: Common) -> None:
    """List ratings."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.ratings import show_ratings
    from calibrant.operations.calibration import list_calibration_ratings
    from calibrant.operations.paging import all_pages

    with common.caller() as caller:
        fields = scope.fields() | given(rater_id=rater)
        listed = all_pages(list_calibration_ratings, caller, **fields)
    print_json(listed) if common.json else show_ratings(listed.ratings)


def agreement(*, scope: Scope, common: Common) -> None:
    """Show how far judges agree with people, and people with each other."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.ratings import show_agreement
    from calibrant.operations.calibration import get_calibration_agreement

    with common.caller() as caller:
        found = get_calibration_agreement(caller, **scope.fields())
    print_json(found) if common.json else show_agreement(found)


def report(
    suite: StoredSuiteArgument,
    common: Common,
) -> None:
    """Show a suite's latest scores, raw and corrected, and each scorer's agreement."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.ratings import show_calibration_report
    from calibrant.operations.calibration import get_calibration_report

    with common.caller() as caller:
        found = get_calibration_report(caller, suite=suite_name(suite))
    print_json(found) if common.json else show_calibration_report(found)


def default_judges(common: Common) -> None:
    """List the judges that ratings have nominated."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.ratings import show_default_judges
    from calibrant.operations.calibration import list_default_judges

    with common.caller() as caller:
        listed = list_default_judges(caller)
    print_json(listed) if common.json else show_default_judges(listed.default_judges)


def add_judges(
    *,
    run: RunArgument,
    judge: Annotated[
        list[str], Option(metavar="MODEL", help="An alias, or such as openai:gpt-5. Repeatable.")
    ],
    scorer: Annotated[
        str | None, Option(metavar="KEY", help="By default, every scorer with a judge.")
    ] = None,
    calls: JudgeCalls,
    common: Common,
) -> None:
    """Have more judges score a run's stored answers, without asking its system."""
    from calibrant.operations import evaluating

    fields = calls.fields() | given(judges=judge, scorer_key=scorer)
    carry_out(
        lambda caller: evaluating.add_judges(caller, run=run_reference(caller, run), **fields),
        None,
        common,
        next_step="`calibrant ratings agreement` shows which judge is closest to people.",
    )


def _check_new_sheet(out: Path | None) -> None:
    """One that is already there may hold an expert's work."""
    from calibrant.errors import InputError

    if out and out.is_file() and out.stat().st_size:
        raise InputError(f"{out} is already there. Choose another name, or delete it.", field="out")
    if out and out.suffix and out.suffix.lower() != ".csv":
        raise InputError(
            f"{out} would hold CSV, which every spreadsheet opens. End its name in .csv.",
            field="out",
        )


app = new_app("Have people rate answers, and measure the judges against them.")
add_commands(app, sheet, import_, export, next_, add, skip, retract, list_)
add_commands(app, agreement, report, default_judges, add_judges)

"""Commands that train a model, and gate the result."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from calibrant.interfaces.cli.commands.export import Export
from calibrant.interfaces.cli.commands.finetunes import conclude
from calibrant.interfaces.cli.following import follow
from calibrant.interfaces.cli.invocation import Common
from calibrant.interfaces.cli.options import (
    AllowUncalibratedOption,
    BackgroundOption,
    ConcurrencyOption,
    MaxCostOption,
    RunArgument,
    SuiteArgument,
    given,
)
from calibrant.interfaces.cli.references import run_reference, stored_suite

if TYPE_CHECKING:
    from calibrant.features.workspaces.caller import Caller

_NO_DATA = "none"


@dataclass(frozen=True)
class Lora:
    epochs: Annotated[
        float | None, Option(metavar="N", help="Passes over the data (default 3).")
    ] = None
    learning_rate: Annotated[
        float | None, Option(metavar="X", help="The size of a step (default 0.0002).")
    ] = None
    batch_size: Annotated[
        int | None, Option(metavar="N", help="Examples in a step (default 4).")
    ] = None
    rank: Annotated[int | None, Option(metavar="N", help="LoRA's rank (default 16).")] = None
    max_length: Annotated[
        int | None, Option(metavar="TOKENS", help="Leave out longer examples (default 4096).")
    ] = None


@dataclass(frozen=True)
class Terms:
    fail_under: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            metavar="X",
            help="Exit 1 if the mean is below X. By default, the suite's threshold.",
        ),
    ] = None
    baseline: Annotated[
        str | None,
        Option(
            metavar="RUN", help="Exit 1 if worse than this run. By default, the one trained on."
        ),
    ] = None
    margin: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            metavar="M",
            help="Also exit 1 unless a loss over M is ruled out (default 0.1).",
        ),
    ] = None
    system: Annotated[
        str | None, Option(metavar="NAME", help="The system whose model the candidate replaces.")
    ] = None
    launcher: Annotated[
        str | None, Option(metavar="NAME", help="How to start it: a launcher in calibrant.toml.")
    ] = None
    activate: Annotated[bool, Option("--activate", help="On a pass, activate its release.")] = False
    graduate_to: Annotated[
        str | None, Option(metavar="PRESET", help="On a pass, graduate it to this arena preset.")
    ] = None
    allow_uncalibrated: AllowUncalibratedOption = False
    served_as: Annotated[
        str | None, Option(metavar="MODEL", help="The alias that will serve a launched candidate.")
    ] = None
    concurrency: ConcurrencyOption = None
    max_cost: MaxCostOption = None
    background: BackgroundOption = False

    def fields(self, caller: "Caller") -> dict[str, Any]:
        baseline = self.baseline and run_reference(caller, self.baseline)
        fields = asdict(self) | {"baseline": baseline}
        return given(max_cost_usd=fields.pop("max_cost"), **fields)


def train_from_qa(
    *,
    run: RunArgument,
    base_model: Annotated[
        str | None, Option(metavar="MODEL", help="An alias, a folder, or a name on the hub.")
    ] = None,
    backend: Annotated[
        str | None, Option(metavar="NAME", help="Where to train: a back end in calibrant.toml.")
    ] = None,
    export: Export,
    lora: Lora,
    no_gate: Annotated[bool, Option("--no-gate", help="Only train.")] = False,
    suite: Annotated[
        str | None, Option("--suite", metavar="SUITE", help="Gate on this, not the run's own.")
    ] = None,
    terms: Terms,
    common: Common,
) -> None:
    """Train a LoRA adapter on a run's best answers, and gate it. Exits 1 if it is blocked."""
    from calibrant.operations import finetune

    with common.caller(runs_users_code=True) as caller:
        fields = given(
            run=run_reference(caller, run),
            base_model=base_model,
            backend=backend,
            gate=not no_gate,
            suite=suite and stored_suite(caller, suite),
            **asdict(export),
            **asdict(lora),
        )
        task = finetune.train_from_qa(caller, **fields, **terms.fields(caller))
        if not terms.background:
            follow(caller, task.id)
    conclude(task.id, common)


def post_finetune_qa(
    *,
    suite: SuiteArgument,
    finetune: Annotated[
        str | None, Option("--finetune", metavar="FINETUNE", help="Launch this: its id, or `last`.")
    ] = None,
    weights: Annotated[
        str | None,
        Option(metavar="MODEL", help="Launch this: an alias, a folder, or a name on the hub."),
    ] = None,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Ask a model that is already up.")
    ] = None,
    release: Annotated[
        str | None, Option("--release", metavar="RELEASE", help="Ask this release.")
    ] = None,
    trained_on: Annotated[
        list[str] | None,
        Option(metavar="DATA", help="A training file, a training set's id, or `none`. Repeatable."),
    ] = None,
    terms: Terms,
    common: Common,
) -> None:
    """Gate a tuned model on tests that it was not trained on. Exits 1 if it is blocked."""
    from calibrant.operations import finetune as operations

    fields = given(finetune=finetune, weights=weights, model=model, release=release)
    fields |= _training_data(trained_on) if trained_on else {}
    with common.caller(runs_users_code=True) as caller:
        fields |= terms.fields(caller) | {"suite": stored_suite(caller, suite)}
        task = operations.post_finetune_qa(caller, **fields)
        if not terms.background:
            follow(caller, task.id)
    conclude(task.id, common)


def _training_data(references: list[str]) -> dict[str, list[str]]:
    """A file is read here, and only digests of its questions are passed on."""
    from calibrant.features.finetune.examples import digests_in_file

    files = [each for each in references if Path(each).suffix]
    return {
        "trained_on": [each for each in references if each not in (*files, _NO_DATA)],
        "trained_digests": sorted({d for file in files for d in digests_in_file(Path(file))}),
    }

"""From the texts of some documents to tests. No file is read or written here."""

from collections.abc import Mapping, Sequence
from typing import Any

from calibrant.domain.phrases import counted
from calibrant.domain.progress import Listener, Progress
from calibrant.errors import InputError, RunStoppedError
from calibrant.features.generation import prompts
from calibrant.features.generation.author import Author
from calibrant.features.generation.collection import Collection
from calibrant.features.generation.extractive import collect_blanks
from calibrant.features.generation.passages import Passage, spread_passages
from calibrant.features.generation.records import Generation, GenerationOptions
from calibrant.features.generation.rounds import Rounds
from calibrant.features.reports.formats import wording
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.preflight import unknown_price
from calibrant.features.workspaces.caller import Caller
from calibrant.llm.pool import ModelPool
from calibrant.llm.structured import forecast_json
from calibrant.net.client import HttpClient
from calibrant.store.budget import Budget
from calibrant.store.ledger import RunLedger

_TYPICAL_REPLY_TOKENS = 100
_FEW_GROUPS = 5


def generate(
    caller: Caller,
    texts: Mapping[str, str],
    options: GenerationOptions,
    budget: Budget | None = None,
) -> Generation:
    """`texts` are by `doc`. A `budget` is that of a larger job, in place of the options' cap.

    A cap, a refused key or Ctrl-C ends it early, with the tests made by then and a status.
    """
    if options.extractive and options.model:
        raise InputError("--no-model and --model contradict each other. Give one.", field="model")
    reference = None if options.extractive else options.model or caller.project.judge
    passages = spread_passages(texts, options.seed)
    if reference is None:
        if options.unanswerable and "unanswerable" in options.model_fields_set:
            caller.listener.notice("Unanswerable questions need a model, so there will be none.")
        collection = collect_blanks(passages, options.count, options.seed)
        fields: dict[str, Any] = {"method": "extractive"}
    else:
        writing = _Writing(caller, reference, passages, options, budget)
        collection, fields = writing.collection, writing.carry_out()
    tests = collection.tests()
    generation = Generation(
        **fields,
        requested_count=options.count,
        test_count=len(tests),
        unanswerable_count=sum(case.expect_refusal for case in tests),
        dropped=dict(collection.dropped.most_common()),
        document_count=len(texts),
        covered_document_count=len({case.doc for case in tests if case.doc}),
        tests=tests,
    )
    _note_limits(generation, caller.listener)
    return generation


class _Writing:
    """One generation by a model. Building it checks all that can be checked without paying."""

    def __init__(
        self,
        caller: Caller,
        reference: str,
        passages: Sequence[Passage],
        options: GenerationOptions,
        budget: Budget | None,
    ) -> None:
        self.collection = Collection()
        self._caller, self._passages, self._options = caller, passages, options
        self._http, self._ledger = HttpClient(), RunLedger()
        self._cache = caller.workspace.open_cache()
        pool = ModelPool(caller.project.models, self._http, self._ledger, self._cache)
        self._model = pool.get(reference)
        pool.check_keys()
        if self._model.price is None:
            if budget or options.max_cost_usd is not None:
                raise InputError(
                    unknown_price(self._model.spec, "a cap cannot be kept"), field="price"
                )
            caller.listener.notice(unknown_price(self._model.spec, "the cost will be unknown"))
        self._ledger.budget = budget or self._own_budget()
        self._author = Author(self._model, passages, options.seed, self._commit)
        self._unanswerable_count = int(options.count * options.unanswerable + 0.5)

    def carry_out(self) -> dict[str, Any]:
        """The fields of a `Generation` that say how it went."""
        self._announce()
        ending = {}
        try:
            wait_for(self._write())
        except RunStoppedError as error:
            ending = {"status": "stopped", "stop_reason": error.message}
        except KeyboardInterrupt:
            ending = {"status": "interrupted"}
        if failure := self._author.last_failure:
            self._caller.listener.notice(f"Not every call gave a usable reply. The last: {failure}")
        name, cost = self._model.spec.model, self._ledger.spent_usd
        return {"method": "model", "model": name, "cost_usd": cost, **ending}

    async def _write(self) -> None:
        count, author = self._options.count, self._author
        answerable_count = count - self._unanswerable_count
        progress = Progress("Writing tests", count)
        rounds = Rounds(self.collection, self._ledger, progress, self._options.concurrency)
        try:
            async with self._http:
                with self._caller.listener.watch([progress]):
                    await rounds.collect(author.answerable, self._passages, answerable_count)
                    # Alone, they would be a suite that rewards refusing everything.
                    if self.collection or not answerable_count:
                        await rounds.collect(
                            author.unanswerable, self._passages, self._unanswerable_count
                        )
        finally:
            if self._ledger.budget:
                self._ledger.budget.give_back()

    def _own_budget(self) -> Budget | None:
        if self._options.max_cost_usd is None:
            return None
        workspace = self._caller.workspace
        budget = Budget.create(workspace.database, workspace.id, 0)
        budget.set_cap(self._options.max_cost_usd)
        return budget

    def _commit(self) -> None:
        with self._caller.workspace.database.write() as connection:
            self._cache.write(connection)

    def _announce(self) -> None:
        who = self._model.spec.model + ("" if self._options.model else " (the project's judge)")
        cost = self._typical_cost()
        price = f", for about {wording.cost(cost)} less what is cached" if cost else ""
        self._caller.listener.notice(
            f"Writing {counted(self._options.count, 'test')} with {who}{price}."
        )

    def _typical_cost(self) -> float | None:
        if not self._passages:
            return None
        sample = self._passages[:5]
        writing = [prompts.question_request(passage, "fact", ()) for passage in sample]
        *writing_costs, check_cost = (
            forecast_json(self._model, each.messages, each.schema, _TYPICAL_REPLY_TOKENS).cost_usd
            or 0
            for each in [*writing, prompts.check_request("", sample)]
        )
        mean_cost = sum(writing_costs) / len(sample)
        return self._options.count * mean_cost + self._unanswerable_count * check_cost


def _note_limits(generation: Generation, listener: Listener) -> None:
    made, wanted = generation.test_count, generation.requested_count
    if generation.status == "completed" and 0 < made < wanted:
        cause = (
            "the documents have no more suitable sentences"
            if generation.method == "extractive"
            else "the tries ran out. A stronger model or more documents would give more"
        )
        listener.notice(f"Only {made:,} of the {wanted:,} tests could be made: {cause}.")
    groups = len({case.group for case in generation.tests})
    if groups < min(made, _FEW_GROUPS):
        listener.notice(
            f"The tests fall into only {counted(groups, 'group')}, by source, so a run's interval "
            "will be wide. Remove `group` from those that you know to be independent."
        )

"""Writing a run's evidence into a folder, in lm-evaluation-harness's layout."""

import hashlib
import json
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping
from math import sqrt
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from pydantic import Field
from pydantic_core import to_json, to_jsonable_python

from calibrant.domain.end_users import is_from_end_user
from calibrant.domain.findings import RunSummary
from calibrant.domain.progress import Progress
from calibrant.domain.record import Record
from calibrant.domain.result import Row
from calibrant.domain.trust import SignedScorer
from calibrant.features.reports.rows import by_test
from calibrant.features.runs.lookup import evidence_of
from calibrant.features.trust.places import Places
from calibrant.features.trust.samples import HASHES, HEADLINE_METRIC, metric_name, sample_of
from calibrant.features.workspaces.caller import Caller
from calibrant.store.runs import StoredRun

_LONGEST_NAME = 60
_DOCUMENTS_NAMED = 5


class Contents(Record):
    """What a bundle's samples hold, for whoever decides to show them."""

    reference_count: int = 0
    context_count: int = 0
    documents: list[str] = Field(default_factory=list)
    """A few of those that contexts quote."""
    document_count: int = 0
    promoted_count: int = 0


class BundleWriter:
    def __init__(self, folder: Path, caller: Caller, stored: StoredRun, places: Places) -> None:
        run = stored.run
        self._folder, self._caller, self._stored = folder, caller, stored
        self._task = _file_name(run.suite)
        model = _file_name(run.release or run.system)
        time = f"{run.finished_at or run.created_at:%Y-%m-%dT%H-%M-%S.%f}"
        self.samples_file = f"{model}/samples_{self._task}_{time}.jsonl"
        self.results_file = f"{model}/results_{time}.json"
        self.digests: dict[str, str] = {}
        self._places = places
        self._test_scores = array("d")
        self._task_hash = hashlib.sha256()
        self._documents: set[str] = set()
        self._references = self._contexts = self._promoted = 0

    @property
    def contents(self) -> Contents:
        return Contents(
            reference_count=self._references,
            context_count=self._contexts,
            documents=sorted(self._documents)[:_DOCUMENTS_NAMED],
            document_count=len(self._documents),
            promoted_count=self._promoted,
        )

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        path, digest = self._folder / name, hashlib.sha256()
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as file:
            for chunk in chunks:
                file.write(chunk)
                digest.update(chunk)
        self.digests[name] = digest.hexdigest()

    def write_json(self, name: str, value: Any) -> None:
        data = self._places.hidden(to_jsonable_python(value))
        self.write(name, [to_json(data, indent=2, inf_nan_mode="null"), b"\n"])

    def write_samples(self) -> None:
        run = self._stored.run
        progress = Progress("Writing samples", run.test_count * run.repeats)
        with self._caller.listener.watch([progress]):
            self.write(self.samples_file, self._lines(progress))

    def write_results(
        self,
        summary: RunSummary,
        scorers: list[SignedScorer],
        rubrics: Mapping[str, str],
        suite_test_count: int | None,
    ) -> None:
        """After the samples, since it holds their hash."""
        run, task, scores = self._stored.run, self._task, self._test_scores
        metrics = {HEADLINE_METRIC: summary.score}
        metrics |= {metric_name(scorer.key): scorer.score for scorer in summary.by_scorer}
        results = {"alias": run.suite} | {f"{name},none": mean for name, mean in metrics.items()}
        error = stdev(scores) / sqrt(len(scores)) if len(scores) > 1 else None
        results[f"{HEADLINE_METRIC}_stderr,none"] = error
        metric_list = [
            {"metric": metric_name(scorer.key), "aggregation": "mean", "higher_is_better": True}
            | scorer.model_dump()
            | {"rubric": rubrics.get(scorer.key)}
            for scorer in scorers
        ]
        config = {"task": task, "output_type": "generate_until", "repeats": run.repeats}
        counts = {"original": suite_test_count or run.test_count, "effective": run.test_count}
        self.write_json(
            self.results_file,
            {
                "results": {task: results},
                "configs": {task: config | {"metric_list": metric_list}},
                "versions": {task: run.suite_version},
                "n-shot": {task: 0},
                "higher_is_better": {task: dict.fromkeys(metrics, True)},
                "n-samples": {task: counts},
                "task_hashes": {task: self._task_hash.hexdigest()},
                "config": {"model": "calibrant", "model_args": run.release or run.system},
                "date": (run.finished_at or run.created_at).timestamp(),
                "model_name": run.release or run.system,
                "model_source": "calibrant",
                "calibrant": summary.model_dump(include={"pass_rate", "by_scorer", "by_tag"}),
            },
        )

    def _lines(self, progress: Progress) -> Iterator[bytes]:
        evidence = evidence_of(self._caller.workspace, self._stored)
        for position, (case, rows) in enumerate(by_test(evidence)):
            self._references += bool(case.references)
            self._promoted += is_from_end_user(case)
            if scores := [row.result.score for row in rows if row.result.score is not None]:
                self._test_scores.append(fmean(scores))
            for row in rows:
                self._count_contexts(row)
                sample = sample_of(position, row, self._places.hidden_in_sample)
                self._task_hash.update("".join(sample[name] for name in HASHES).encode())
                progress.done += 1
                # In ASCII, no reader can take a character for the end of a line.
                yield json.dumps(sample).encode() + b"\n"

    def _count_contexts(self, row: Row) -> None:
        contexts = row.result.answer.contexts or [] if row.result.answer else []
        self._contexts += len(contexts)
        self._documents.update(context.doc for context in contexts if context.doc)


def _file_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "__", name)[:_LONGEST_NAME]

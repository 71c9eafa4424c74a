"""How well `grounded` and `semantic-match` agree with people.

    python -m benchmarks.grounding DATA [--nli] [--sample N] [--sets NAME ...]

DATA holds a folder for each set, with a data.jsonl whose rows have `group`, `answer`, `human`
(1 or 0), and `contexts` or `references`. Answers go through the harness, as in a run, so a
refusal scores 0; a skipped answer counts as 0 too. The rules and constants were chosen looking
at the rows of the development half only. Needs the `dev` extra, and for --nli the `local` one.
"""

import argparse
import asyncio
import random
from collections import defaultdict
from pathlib import Path
from time import process_time

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.public_data import (
    Row,
    is_development,
    plain_words,
    read_rows,
)
from calibrant.domain.answer import Answer, Context
from calibrant.domain.case import Case
from calibrant.domain.result import Result
from calibrant.domain.suite import ScorerSpec
from calibrant.harness.engine import Harness, WeightedScorer
from calibrant.scorers.registry import build_scorer

SCORER_OF_SET = {
    "begin-wow": "grounded",
    "wice": "grounded",
    "nq301": "semantic-match",
    "evouna": "semantic-match",
}
THRESHOLD = 0.7
ANSWER_MATCH_THRESHOLD = 0.5
RESAMPLES = 500


def sampled(rows: list[Row], most_groups: int | None) -> list[Row]:
    groups = sorted({row["group"] for row in rows})
    kept = set(random.Random(0).sample(groups, min(most_groups or len(groups), len(groups))))
    return [row for row in rows if row["group"] in kept]


async def grade(rows: list[Row], spec: ScorerSpec) -> list[float | None]:
    scorer = build_scorer(spec, judge_for=None, folder=None)
    harness = Harness(None, [WeightedScorer.of(scorer, spec)], THRESHOLD)
    scores = []
    for row in rows:
        case = Case(question=row.get("question") or "-", references=row.get("references", []))
        contexts = [Context(text=text) for text in row.get("contexts", [])]
        answer = Answer(text=row["answer"], contexts=contexts)
        score = (await harness.evaluate(case, Result(answer=answer))).scores[spec.reported_key]
        if score.status == "failed":
            raise RuntimeError(score.reasoning)
        scores.append(score.score)
    return scores


def auroc(rows: list[Row], scores: list[float | None]) -> float:
    return roc_auc_score([row["human"] for row in rows], [score or 0 for score in scores])


def interval(rows: list[Row], scores: list[float | None]) -> tuple[float, float]:
    """At 95%, resampling whole groups."""
    members = defaultdict(list)
    for at, row in enumerate(rows):
        members[row["group"]].append(at)
    groups, generator = list(members.values()), random.Random(0)
    drawn = (
        [at for group in generator.choices(groups, k=len(groups)) for at in group]
        for _ in range(RESAMPLES)
    )
    values = [auroc([rows[at] for at in each], [scores[at] for at in each]) for each in drawn]
    return np.quantile(values, 0.025), np.quantile(values, 0.975)


def token_overlap(row: Row) -> float:
    known, said = set(plain_words(" ".join(row["contexts"]))), plain_words(row["answer"])
    return sum(token in known for token in said) / max(len(said), 1)


def report(method: str, rows: list[Row], scores: list[float | None], threshold: float) -> str:
    line = f"  {method:22}"
    for halves in ((True, False), (True,), (False,)):
        kept = [at for at, row in enumerate(rows) if is_development(row) in halves]
        part = [rows[at] for at in kept], [scores[at] for at in kept]
        low, high = interval(*part)
        line += f"{auroc(*part):.3f} [{low:.3f}, {high:.3f}]  "
    pairs = zip(rows, scores, strict=True)
    agreed = sum(((score or 0) >= threshold) == bool(row["human"]) for row, score in pairs)
    return f"{line}{agreed / len(rows):6.1%} at {threshold}{scores.count(None):8}"


def measure(name: str, rows: list[Row], with_nli: bool) -> None:
    kind = SCORER_OF_SET[name]
    print(f"{name}: {len(rows)} answers")
    print(f"  {'AUROC':22}{'all':22}{'development':22}{'held out':22}agreement     skipped  CPU")
    methods = {kind: ScorerSpec(type=kind)}
    if kind == "grounded":
        print(report("token overlap", rows, [*map(token_overlap, rows)], THRESHOLD))
    else:
        methods = {"answer-match": ScorerSpec(type="answer-match")} | methods
    if with_nli:
        methods[f"{kind}, NLI"] = ScorerSpec(type=kind, nli=True)
    for method, spec in methods.items():
        started = process_time()
        scores = asyncio.run(grade(rows, spec))
        milliseconds = (process_time() - started) * 1000 / len(rows)
        threshold = ANSWER_MATCH_THRESHOLD if method == "answer-match" else THRESHOLD
        print(f"{report(method, rows, scores, threshold)}  {milliseconds:.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Agreement of the keyless scorers with people.")
    parser.add_argument("data", type=Path, help="the folder that holds the sets")
    parser.add_argument("--sets", nargs="+", choices=SCORER_OF_SET, default=list(SCORER_OF_SET))
    parser.add_argument("--nli", action="store_true", help="also with the local NLI model")
    parser.add_argument("--sample", type=int, metavar="N", help="use only N groups of each set")
    options = parser.parse_args()
    for name in options.sets:
        measure(name, sampled(read_rows(options.data / name), options.sample), options.nli)


if __name__ == "__main__":
    main()

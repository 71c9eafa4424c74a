"""Whole reports, built by the real analysis from in-memory runs."""

from calibrant.domain.answer import Answer, Context, Route
from calibrant.domain.case import ToolCall
from calibrant.domain.findings import Gate
from calibrant.domain.index import IndexInfo, SkippedFile
from calibrant.domain.result import Diagnosis, Result
from calibrant.domain.score import Claim, Score
from calibrant.features.reports.formats import render
from calibrant.features.reports.gate import check_gate
from calibrant.features.reports.report import Report
from calibrant.features.reports.standings import standings
from calibrant.features.reports.summary import summarize
from tests.support.evidence import ERROR, evidence, trial


def report(*runs, fail_under=None):
    gates = [] if fail_under is None else [check_gate(Gate(fail_under=fail_under), runs[-1], None)]
    return Report(list(runs), [summarize(run) for run in runs], standings(runs), gates)


def rendered(format, *runs, fail_under=None):
    return "".join(render(report(*runs, fail_under=fail_under), format))


def diagnosed(kind, rank=None, explanation="The source, a.md, got lost."):
    """A failed result, which came through a release and an index."""
    route = Route(release_slug_version="docs@2", rag_vector_index_id="idx_7")
    return Result(
        status="scored",
        answer=Answer(text="Wrong.", contexts=[], route=route),
        scores={"match": Score(score=0)},
        score=0,
        passed=False,
        diagnosis=Diagnosis(kind=kind, explanation=explanation, rank=rank),
    )


def diagnosed_run(**fields):
    """t0 passed, t1 was never retrieved, t2 to t4 were cut by k, and t5 failed undiagnosed."""
    cut = [diagnosed("cut-by-k", rank) for rank in (9, 5, 6)]
    return evidence([1, diagnosed("never-retrieved"), *cut, 0], **fields)


def index_without(*docs):
    skipped = [SkippedFile(doc=doc, reason="It is a scan.") for doc in docs]
    sizes = {"document_count": 9, "chunk_count": 40, "chunk_size": 500, "chunk_overlap": 100}
    return IndexInfo(id="idx_7", source="docs/", skipped=skipped, **sizes)


def runs_saying(text):
    """Two runs with `text` in every field that a user or a model can fill."""

    def run(system, score):
        claims = [Claim(text=text, holds=False, reasoning=text)]
        answer = Answer(
            text=text,
            contexts=[Context(text=text, doc=text)],
            tool_calls=[ToolCall(name=text, arguments={text: text})],
        )
        verdict = Score(score=score, reasoning=text, claims=claims, judge=text)
        failed = Score.failed(text, raw_reply=text)
        fields = {"answer": answer, "question": text, "references": [text], "tags": [text]}
        tests = [
            trial({text: verdict, "match": score}, id=text, **fields),
            trial({text: failed, "match": 1}, **fields),
            trial(ERROR.model_copy(update={"error": text})),
        ]
        return evidence(
            tests,
            system=text + system,
            id=f"run{system}",
            suite=text,
            status="stopped",
            stop_reason=text,
            release=text,
            indexes=[index_without(text)],
        )

    return run("1", 1), run("2", 0)

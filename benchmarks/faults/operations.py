"""Each long operation: what it needs, its command, how the docs say to go on, and its result."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.faults.stage import Stage
from tests.support import autofix, generation, improving, tuning
from tests.support.batch_server import KEY_VARIABLE
from tests.support.guarded import HOST
from tests.support.project import numbered_tests

LANES = 4
_LANES = f"--concurrency {LANES}"


def again(stage, command):
    stage.call(*command)


def with_resume(stage, command):
    stage.call(*command, "--resume")


def with_force(stage, command):
    stage.call(*command, "--force")


def retry_or_again(stage, command):
    is_begun = stage.last("runs", "status") not in (None, "completed")
    stage.call(*(["retry", "last", *_LANES.split()] if is_begun else command))


def unless_completed(stage, command):
    """A run that completed just before the blow is there to be read. A new one would ask again."""
    if stage.last("runs", "status") == "completed":
        stage.call("report")
    else:
        retry_or_again(stage, command)


def resume_task(stage, command):
    status = stage.last("tasks", "status")
    if status is None:
        stage.call(*command)
    elif status != "completed":
        stage.call("tasks", "resume")


def work_again(stage, command):
    if stage.last("runs", "status") == "stopped" and not stage.last("tasks", "status"):
        stage.call("retry", "last", *_LANES.split())
    elif stage.last("tasks", "status") == "paused":
        stage.call("tasks", "resume")
    elif not is_queue_empty(stage):
        stage.call(*command, until=lambda: is_queue_empty(stage))


def into_an_empty_folder(stage, command):
    for name in stage.outputs():
        (stage.folder / "out" / name).unlink()
    stage.call(*command)


def is_queue_empty(stage):
    busy = "WHERE status IN ('queued', 'running')"
    return not stage.rows(f"SELECT 1 FROM runs {busy} UNION SELECT 1 FROM tasks {busy}")


@dataclass(frozen=True)
class Operation:
    prepare: Callable[[Stage], None]
    command: str
    go_on: Callable[[Stage, list[str]], None] = again
    result: Callable[[Stage], object] = Stage.last_runs
    in_flight: int = LANES
    """The most requests that a blow may cost. An embedding's request counts for each text."""
    takes_cap: bool = True
    queues: str | None = None
    """A command that queues the work for `command`, which is a worker."""


def suite(stage, count=24, **keys):
    usual = {
        "name": "support",
        "tests": numbered_tests(count),
        "judge": "judge",
        "systems": {"shop": {"type": "chat", "model": "target"}},
        "scorers": ["llm-correctness"],
    }
    stage.write("suite.yaml", usual | keys)


def http_system(stage):
    """Its header sends it through aiohttp, as a proxy or an external target's guard would."""
    system = {
        "type": "http",
        "url": f"{stage.provider.base_url}/chat/completions",
        "headers": {"Accept-Encoding": "gzip"},
        "body": {"model": "theirs", "messages": "{{messages}}"},
        "answer_path": "choices.0.message.content",
        "timeout": stage.timeout,
    }
    suite(stage, systems={"shop": system})


def jury(stage):
    suite(stage, 12, judge="panel", models={"panel": {"jury": ["judge", "other"]}})


def asked_arena(stage):
    suite(stage, 1, systems={"good": {"type": "chat", "model": "target"}, "poor": _BOT})
    stage.do("run", "suite.yaml")
    scoring = ["--scorer", "llm-relevance", "--judge", "judge"]
    budgets = ["--daily-answer-budget", 100, "--daily-judge-budget", 100]
    stage.do("arena", "presets", "create", "site", "good", "poor", *scoring, *budgets)
    for number in range(3):
        stage.do("arena", "ask", f"Question <{number}>")


def finished_run(stage):
    suite(stage)
    stage.do("run", "suite.yaml")


def stopped_run(stage):
    suite(stage)
    stage.call("run", "suite.yaml", "--max-cost", 8)


def older_file(stage):
    finished_run(stage)
    stage.write("out/kept.md", "An older report.")
    stage.write("out/kept.jsonl", '{"messages": ["An older export."]}\n')
    stage.write("out/kept.yaml", "name: older")


def table(stage):
    rows = (f"t{n},Question <{n}>,answer {n},answer {n}\n" for n in range(24))
    stage.write("answers.csv", "id,question,reference,answer\n" + "".join(rows))


def rivals(stage):
    systems = {"good": {"type": "chat", "model": "target"}, "poor": _BOT}
    suite(stage, 80, systems=systems, scorers=["exact-match"])


def stored_suite(stage):
    suite(stage)
    stage.do("suites", "import", "suite.yaml")
    stage.do("external-use", "support", "--allow")
    stage.write("answers.json", [{"testId": f"t{n}", "text": f"answer {n}"} for n in range(24)])


def live_target(stage):
    suite(stage, 8)
    stage.do("suites", "import", "suite.yaml")
    stage.do("external-use", "support", "--allow")
    stage.write("rival.json", stage.provider.over_tls)
    url = f"https://{HOST}:{stage.provider.over_tls['port']}/v1/chat/completions"
    target = f"--name rival --url {url} --model theirs --api-key-env {KEY_VARIABLE} --rpm 600"
    terms = ["--timeout-ms", stage.timeout * 1000, "--i-may-send-these-questions"]
    stage.do("external-target-add", *target.split(), *terms)


def depots(stage):
    for name, text in generation.depots(12).items():
        stage.write(name, text)


def plans(stage, **settings):
    documents, tests = tuning.plans(20)
    for name, text in documents.items():
        stage.write(f"docs/{name}", text)
    system = {"type": "rag", "documents": "docs", "model": "writer", "k": 2, **settings}
    suite(stage, tests=tests, systems={"docs": system}, scorers=["answer-match", "context-hit"])


def dense_plans(stage):
    plans(stage, retrieval="hybrid", embedding="embedder")


def contradiction(stage):
    for name, price in {"new": 29, "old": 19}.items():
        stage.write(f"docs/{name}.md", tuning.PRICE_LIST.format(price))
    plans(stage)


def promptable(stage):
    suite(stage, systems={"shop": _BOT}, scorers=["exact-match"])


def rated_run(stage):
    suite(stage, 40, judge="learner")
    run = json.loads(stage.do("run", "suite.yaml", "--json").out)["runs"][0]["id"]
    ratings = [{"testResultId": f"{run}.{n}", "score": improving.truth(n)} for n in range(40)]
    stage.write("ratings.json", ratings)
    stage.do("ratings", "import", "ratings.json", "--rater", "expert")


def verdict_of(stage):
    """How far each run got before the verdict depends on timing."""
    return stage.rows("SELECT system, status, stop_reason FROM runs ORDER BY number DESC LIMIT 2")


def arena_scores(stage):
    """That nothing is left to score, and how many different verdicts were bought."""
    status = json.loads(stage.do("arena", "judge", "--json").out)
    return status["waitingCount"], status["failedCount"], len(stage.provider.served)


def index_of(stage):
    stage.do("run", "suite.yaml")
    return stage.last_runs()


def bundle_of(stage):
    stage.write("key.pem", stage.do("trust", "key").out)
    return stage.call("verify", "out/bundle", "--key", "key.pem").code, list(stage.outputs())


_BOT = {"type": "chat", "model": "bot", "prompt": autofix.ORIGINAL}
_MERGER = {"merger": {"id": "writer"}}
_RUN, _WORKER = f"run suite.yaml {_LANES}", f"worker {_LANES}"
_AUTOFIX = f"autofix suite.yaml --proposer writer --no-review --confirm-cost {_LANES}"
_TASK = {"go_on": resume_task, "result": Stage.last_task}
_FILES = {"result": Stage.outputs, "in_flight": 0, "takes_cap": False}

OPERATIONS = {
    # Its store does not exist yet.
    "run": Operation(suite, _RUN, with_resume),
    "run-merger": Operation(
        lambda stage: suite(stage, 8, suggestion_generation=_MERGER), _RUN, with_resume
    ),
    "run-dense": Operation(dense_plans, _RUN, with_resume, in_flight=20),
    "run-anthropic": Operation(lambda stage: suite(stage, judge="claude"), _RUN, with_resume),
    "run-http": Operation(http_system, _RUN, with_resume),
    "run-jury": Operation(jury, _RUN, with_resume),
    "grade": Operation(
        table, f"grade answers.csv --scorer llm-correctness --judge judge {_LANES}", with_resume
    ),
    "retry": Operation(stopped_run, f"retry last {_LANES} --max-cost 1000"),
    "rescore": Operation(finished_run, f"rescore last --judge other {_LANES}", retry_or_again),
    "until-decided": Operation(
        rivals, f"{_RUN} --until-decided", with_resume, verdict_of, in_flight=2 * LANES
    ),
    "batch": Operation(lambda stage: suite(stage, judge="batched"), f"{_RUN} --batch", with_resume),
    "batch-anthropic": Operation(
        lambda stage: suite(stage, judge="claude"), f"{_RUN} --batch", with_resume
    ),
    "worker": Operation(suite, _WORKER, work_again, queues="run suite.yaml --background"),
    "serve": Operation(
        suite, "serve --port 0", work_again, in_flight=16, queues="run suite.yaml --background"
    ),
    "worker-batch": Operation(
        lambda stage: suite(stage, judge="batched"),
        _WORKER,
        work_again,
        queues="run suite.yaml --background --batch",
    ),
    "worker-task": Operation(
        promptable, _WORKER, work_again, Stage.last_task, queues=f"{_AUTOFIX} --background"
    ),
    "external": Operation(
        stored_suite,
        f"external-run support --target rival --answers answers.json --confirm-cost {_LANES}",
        retry_or_again,
    ),
    "external-live": Operation(
        live_target,
        f"external-run-live support --target-id rival --confirm-cost --wait {_LANES}",
        unless_completed,
    ),
    "arena-judge": Operation(asked_arena, "arena judge", again, arena_scores, 6, False),
    "index": Operation(plans, "index docs", result=index_of, in_flight=0, takes_cap=False),
    "generate": Operation(
        depots,
        f"generate depots --model writer --count 10 --out out/tests.yaml {_LANES}",
        with_force,
        Stage.outputs,
    ),
    "quick-start": Operation(
        depots,
        "quick-start depots --model writer --count 12 --max-iterations 1 --confirm-cost",
        resume_task,
        lambda stage: (stage.last("tasks", "status"), stage.rows("SELECT name FROM suites")),
        in_flight=16,
    ),
    "autorag": Operation(plans, f"autorag suite.yaml --trials 2 --method grid {_LANES}", **_TASK),
    "autofix": Operation(promptable, _AUTOFIX, **_TASK),
    "audit": Operation(contradiction, f"audit suite.yaml {_LANES}", **_TASK),
    "improve-judge": Operation(rated_run, "improve-judge suite.yaml", **_TASK, in_flight=16),
    "suggest": Operation(finished_run, "suggest last --model writer", takes_cap=False),
    "export-sft": Operation(older_file, "export-sft last --out out/kept.jsonl", **_FILES),
    "export-suite": Operation(older_file, "suites export support --out out/kept.yaml", **_FILES),
    "report": Operation(older_file, "report last --out out/kept.md", **_FILES),
    "publish": Operation(
        finished_run,
        "trust publish last --out out/bundle",
        into_an_empty_folder,
        bundle_of,
        0,
        False,
    ),
}

"""A project that has been in use for a while: its files, and some of every kind of record."""

import csv
import json
import logging
from collections import deque
from pathlib import Path

from sqlalchemy import insert, select

from calibrant.features.calibration.ratings import Entry, record
from calibrant.operations.catalogue import CATALOGUE
from calibrant.store.liveness import new_holder
from calibrant.store.schema import whole_schema
from tests.support import autofix, finetune, improving, tuning
from tests.support.model_server import verdict
from tests.support.project import Project, number_in, numbered_tests

# In the usual project. Whatever piles up by itself fills a page of its list.
TESTS = 300
TUNING_TESTS = 50
DOCUMENTS = 30
RUNS = 100
RATINGS = 100
REMARKS = 100
IMPRESSIONS = 200
TASKS = 20
"""Of each kind."""
RECORDS = 100
"""TrustRuns, training sets, invitations, a preset's changes and a webhook's deliveries."""
NAMED = 10
"""Suites, systems, one system's releases, collections, presets, keys, members and targets."""

_PROPOSER = """
[models.proposer]
model = "proposer"
base_url = "{url}"
price = {{input = 1, output = 2}}
"""


def equip(team, monkeypatch):
    for server in (team.model, team.public):
        server.script, server.requests = _reply, deque(maxlen=1)
    with (team.folder / "calibrant.toml").open("a") as settings:
        settings.write(_PROPOSER.format(url=team.model.base_url))
    finetune.configure(team)
    finetune.without_pytorch(monkeypatch)
    logging.disable(logging.WARNING)  # That no worker is running.
    monkeypatch.setenv("RIVAL_KEY", "their-key-12345")


def _reply(request):
    if request.model == "proposer":  # One reply serves for a prompt, a rubric and suggestions.
        proposal = {"prompt": autofix.GOOD, "guidance": improving.RULE, "suggestions": ["Check."]}
        return json.dumps({"reasoning": "It guesses.", **proposal})
    if "Question <" not in request.text:
        return verdict(1) if request.model == "judge" else "Paris"
    if request.model == "judge" or "reasoning" in request.text:
        return verdict(number_in(request) % 5 / 4)
    return autofix.under_instruction(request)


def build(team, scale):
    """In the working folder. Gives the names by which entries refer to what it made."""
    builder = _Builder(team, scale)
    builder.write_files()
    builder.make_named_things()
    builder.make_history()
    builder.tune()
    builder.run_and_rate()
    builder.fill_the_arena()
    builder.export_and_sign()
    builder.leave_work_waiting()
    return builder.names


class _Builder:
    def __init__(self, team, scale):
        self._team, self._scale = team, scale
        self._caller = team.operator("default")
        self._files = Project(Path.cwd())
        self.names = {"outside": team.public.url, "part": "examples"}

    def write_files(self):
        write, tests = self._files.write, numbered_tests(TESTS * self._scale)
        for n, test in enumerate(tests):
            test["tags"] = [f"topic-{n % 5}"]
        write("tests.jsonl", tests)
        write("one.jsonl", [{"question": "One more?", "references": ["Yes"]}])
        write("answers.jsonl", [test | {"answer": "answer 1"} for test in tests])
        write("rival.jsonl", self._rival_answers())
        prompts = {"suite.yaml": autofix.GOOD, "earlier.yaml": autofix.ORIGINAL}
        for name, prompt in prompts.items():
            systems = {"bot": {"type": "chat", "model": "small", "prompt": prompt}}
            scorers = ["exact-match", "llm-correctness"]
            write(name, _suite("support", "tests.jsonl", systems, scorers))
        for name, count in (("tuning", TUNING_TESTS * self._scale), ("nightly", 10)):
            systems = {name: {"type": "chat", "model": "small", "prompt": autofix.ORIGINAL}}
            write(f"{name}.yaml", _suite(name, numbered_tests(count), systems, ["exact-match"]))
        self._documents, sourced = tuning.plans(DOCUMENTS * self._scale)
        for name, text in self._documents.items():
            write(f"docs/{name}", text)
        systems = {
            "search": {
                "type": "rag",
                "documents": "docs/",
                "chunk_size": 70,
                "chunk_overlap": 0,
                "k": 1,
            }
        }
        write("rag.yaml", _suite("rag", sourced, systems, ["context-hit", "answer-match"]))
        numbers = range(len(tests))
        write(
            "scores.jsonl",
            [{"judges": {"a": n % 7 / 6}} | ({} if n % 3 else {"human": n % 2}) for n in numbers],
        )
        sides = [{"system_a": f"s{n % 3}", "system_b": f"s{n % 2 + 3}"} for n in numbers]
        write("votes.jsonl", [s | {"winner": "ab"[n % 7 % 2]} for n, s in enumerate(sides)])
        pair = {"system_a": "bot@1", "system_b": "bot@2", "answer_a": "A", "answer_b": "B"}
        write("picks.jsonl", [pair | {"question": f"{n}?", "winner": "ab"[n % 2]} for n in numbers])
        write("chats.jsonl", [{"question": f"Chat {n}?", "answer": "A"} for n in numbers])

    def make_named_things(self):
        do, chat = self._do, {"type": "chat", "model": "small"}
        documents = [{"name": name, "text": text} for name, text in self._documents.items()]
        do("upload_documents", collection="handbook", documents=documents)
        terms = do("list_external_targets").terms_version
        for n in range(NAMED * self._scale):
            do("create_suite", name=f"suite-{n}", tests=numbered_tests(1, tags=[f"of-{n}"]))
            do("create_release", slug=f"system-{n}", system=chat)
            do("create_release", slug="prompt", system=chat | {"prompt": str(n)}, activate=True)
            do("upload_documents", collection=f"docs-{n}", documents=documents[:1])
            do("create_arena_preset", name=f"preset-{n}", variants=[f"system-{n}"])
            self.names["key"] = do("create_key", user=f"user-{n}").id
            target = self._team.target(f"target-{n}", lambda _: {"termsVersion": terms})
            self.names["target"] = do("create_external_target", **target, rpm_cap=600).id
        for n in range(RECORDS * self._scale):
            self.names["invitation"] = do("create_invitation", user=f"rater-{n}").id
        hook = {"url": f"{self._team.public.url}/hook", "events": ["task.failed"]}
        self.names["webhook"] = do("create_webhook", **hook).id
        do("ping_webhook", webhook=self.names["webhook"])
        self._repeat("deliveries", RECORDS)

    def make_history(self):
        [run] = self._do("run_suite_file", path="nightly.yaml").runs
        self.names |= {"nightly": run.suite_id, "nightly_run": run.id}
        self._do("set_external_use", suite="nightly", allowed=True)
        answers = [{"testId": "t0", "text": "answer 0"}]
        started = self._do("start_external_run", suite="nightly", target="rival", answers=answers)
        self._do("get_run", run=started.run_id)  # Its summary is kept, and copied with it.
        self._repeat("runs", RUNS // 5, "results", "external_runs")
        self._do("run_suite_file", path="nightly.yaml")
        self._repeat("runs", RUNS, "results")

    def tune(self):
        do, names = self._do, self.names
        [run] = do("run_suite_file", path="tuning.yaml").runs
        names |= {"tuning": run.suite_id, "tuning_run": run.id}
        names["rag"] = do("run_suite_file", path="rag.yaml").runs[0].suite_id
        loop = {"suite": "tuning", "proposer": "proposer", "max_iterations": 1, "max_cost_usd": 9}
        stuck = loop | {"suite": "nightly", "proposer": "small"}  # It proposes nothing usable.
        names["reviewed"] = do("start_auto_fix_loop", **stuck, review=True).id
        names["loop"] = self._task(do("start_auto_fix_loop", **loop, review=False))
        search = {"suite_id": "rag", "trials": 3, "method": "grid"}
        names["search"] = self._task(do("start_autorag_cycle", **search))
        names["audit"] = self._task(do("start_audit", suite="rag"))
        names["finetune"] = self._task(do("train_from_qa", run=run.id, gate=False))
        gate = {"model": "small", "baseline": run.id, "trained_on": [], "margin": 1}
        names["gate"] = self._task(do("post_finetune_qa", suite="tuning", **gate))
        for suite in ("tuning", "rag"):
            do("set_external_use", suite=suite, allowed=True)

    def run_and_rate(self):
        do, names = self._do, self.names
        names["earlier"] = do("run_suite_file", path="earlier.yaml").runs[0].id
        [run] = do("run_suite_file", path="suite.yaml").runs
        names |= {"run": run.id, "suite": run.suite_id, "result": f"{run.id}.7"}
        rival = {"suite": "tuning", "target": "rival", "confirm_cost": True}
        names["external"] = do("start_external_run", **rival, answers=self._rival_answers()).run_id
        count = RATINGS * self._scale
        sheet = do("get_rating_sheet", run_id=run.id, rater_id="expert", limit=count)
        ids = [
            row["result_id"]
            for row in csv.DictReader("".join(sheet.chunks).lstrip("\ufeff").splitlines())
        ]
        ratings = [Entry(test_result_id=i, score=int(i.split(".")[1]) % 4 / 3) for i in ids]
        names["rating"] = record(self._caller, ratings)[0].id
        self._files.write("ratings.csv", "result_id,rating\n" + "".join(f"{i},1\n" for i in ids))
        for n in range(REMARKS * self._scale):
            remark = {"test_result_id": f"{run.id}.{n}", "kind": "bad-question"}
            names["remark"] = do("create_test_feedback", **remark).id
        attempt = do(
            "improve_judge", run_id=run.id, proposer="proposer", max_cost_usd=9, review=True
        )
        names["improvement"] = self._task(attempt)

    def fill_the_arena(self):
        do, names, numbers = self._do, self.names, range(IMPRESSIONS * self._scale)
        better = {"type": "chat", "model": "small", "prompt": f"{autofix.GOOD} Be brief."}
        variants = ["tuning@1", do("create_release", slug="tuning", system=better).id]
        preset = {"name": "live", "variants": variants, "suite": "nightly", "judge": "judge"}
        names["preset"] = live = do("create_arena_preset", **preset).id
        logged = [
            {
                "question": f"Question <{n}>",
                "endUser": f"visitor-{n // 2}",
                "answers": [{"variant": each, "text": f"{each} on {n}"} for each in variants],
                "winner": variants[n % 2],
            }
            for n in numbers
        ]
        chats = [{"question": f"Why {n}?", "answer": "So.", "feedback": "down"} for n in numbers]
        for start in numbers[::IMPRESSIONS]:
            batch = slice(start, start + IMPRESSIONS)
            picked = do("import_picks", preset=live, impressions=logged[batch]).impression_ids
            do("import_conversations", conversations=chats[batch])
            do("judge_impressions", preset=live, limit=IMPRESSIONS)
            promoted = do("promote_from_arena", suite="suite-0", impression_ids=picked[:30])
        names |= {"picked": picked[-1], "promoted": picked[0], "promoted_to": promoted.suite_id}
        asked = {"preset": live, "question": "Question <1>", "end_user": "ada"}
        names["impression"] = do("ask_arena", **asked).id
        do("arena_run", suite="tuning", preset=live)
        graduation = {"suite": "tuning", "mode": "apply", "allow_uncalibrated": True}
        do("graduate_to_arena", preset=live, **graduation)
        self._repeat("preset_changes", RECORDS)

    def export_and_sign(self):
        do, names = self._do, self.names
        do("export_run_to_sft", run=names["nightly_run"])
        self._repeat("training_sets", RECORDS)
        names["training_set"] = do("export_run_to_sft", run=names["run"]).id
        do("publish_to_trust", run=names["nightly_run"])
        self._repeat("trust_runs", RECORDS)
        names["trust_run"] = signed = do("publish_to_trust", run=names["run"]).id
        names["confirmation"] = do("get_trust_run_exposure", trust_run=signed).confirmation
        self._files.cli("trust", "download", signed, "--out", "bundle")
        self._files.write("key.pem", do("ensure_signing_key").public_key)
        do("list_runs", limit=1000)

    def leave_work_waiting(self):
        do, tasks = self._do, self._caller.workspace.tasks
        do("apply_auto_fix_loop", loop=self.names["loop"])
        paused = do("start_audit", suite="rag", background=True).id
        tasks.hold(paused, tasks.get(paused).attempt, holder := new_holder())
        tasks.stop(paused, holder, "paused", "The model could not be reached.")
        [queued] = do("multi_release_run", suite="tuning", background=True).runs
        self.names |= {"paused": paused, "queued": queued.id}

    def _rival_answers(self):
        return [{"testId": f"t{n}", "text": "answer 1"} for n in range(TUNING_TESTS * self._scale)]

    def _do(self, operation, /, **fields):
        return CATALOGUE[operation](self._caller, **fields)

    def _task(self, task):
        self._repeat("tasks", TASKS, id=task.id)
        return task.id

    def _repeat(self, name, count, *children, **which):
        """Copies a table's latest row under new ids, which is quicker than making each."""
        tables = whole_schema().tables
        with self._team.database.write() as connection:
            *_, row = connection.execute(select(tables[name]).filter_by(**which)).mappings()
            for n in range(count * self._scale):
                copy = {
                    column: value.replace(row["id"], f"{row['id']}-{n}")
                    if isinstance(value, str)
                    else value
                    for column, value in row.items()
                    if column != "number"
                }
                if name == "runs":
                    copy["launch_id"] = copy["answer_set"] = f"{row['answer_set']}-{n}"
                number = connection.execute(insert(tables[name]), copy).lastrowid
                for child in map(tables.get, children):
                    own = connection.execute(select(child).filter_by(run=row["number"])).mappings()
                    connection.execute(insert(child), [{**each, "run": number} for each in own])


def _suite(name, tests, systems, scorers):
    return {"name": name, "tests": tests, "systems": systems, "scorers": scorers}

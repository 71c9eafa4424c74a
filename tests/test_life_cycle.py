"""Once round the life cycle, as users go: by the command line, the client and the web app.

`scripts/write_stored_fixtures.py` goes the same way, and keeps what it leaves behind.
"""

import json
import re
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import pytest

from calibrant import Client
from tests.support import charters
from tests.support.charters import FIRST_FIX, SECOND_FIX, YEARS, is_right

SUITE, SYSTEM = "guide", "guide-assistant"
LIVE_QUESTION = "How old is Ashbury?"  # One that the first fix gets wrong.


def test_the_whole_life_cycle(project):
    project.serve(charters.script)
    Journey(project).go_round()


class Browser:
    def __init__(self, url):
        self._url, self._token = url, ""
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))

    def sign_in(self, link):
        self.open("/sign-in", link.partition("#")[2].encode())
        self._token = re.search('data-csrf="(.+?)"', self.open("/rate"))[1]

    def open(self, path, body=None, **headers):
        if isinstance(body, dict):
            body, headers["Content-Type"] = json.dumps(body).encode(), "application/json"
        request = Request(self._url + path, body, headers | {"X-CSRF-Token": self._token})
        with self._opener.open(request, timeout=60) as reply:
            return reply.read().decode()

    def submit(self, path, **form):
        """Gives the path that the form leads to."""
        return json.loads(self.open(path, urlencode(form).encode()))["location"]


class Journey:
    def __init__(self, project):
        self.project, self.command = project, project.json

    def go_round(self):
        charters.write_documents(self.project)
        charters.write_settings(self.project)
        self.server = self.project.spawn("serve", "--port", 0, "--no-link", "--json")
        self.quick_start()
        self.connect()
        self.run()
        self.rate()
        self.calibrate()
        self.fix()
        self.ask_the_arena()
        self.promote()
        self.graduate()
        self.export()
        self.gate()
        self.publish()
        self.verify()

    def quick_start(self):
        options = ("--count", len(YEARS), "--max-iterations", 1, "--max-cost", 5)
        made = self.command("quick-start", "guide", *options)
        assert (made["suite"], made["testCount"]) == (SUITE, len(YEARS))
        assert (made["loop"]["prompt"], made["loop"]["heldOut"]["verdict"]) == (FIRST_FIX, "gain")
        self.first = self.command("loops", "apply")["id"]

    def connect(self):
        said = ""
        while not said.rstrip().endswith("}"):
            said += self.server.stdout.readline() or pytest.fail(self.server.stderr.read())
        self.url, self.key = json.loads(said)["url"], self.command("keys", "create")["key"]
        self.client = self.project.enter_context(Client(self.url, self.key))
        self.expert = Browser(self.url)
        self.expert.sign_in(self.command("invitations", "create", "ada", "--days", 365)["url"])

    def run(self):
        self.client.edit_suite(SUITE, scorers=["llm-correctness"])
        [queued] = self.client.multi_release_run(SUITE, releases=[SYSTEM], max_cost_usd=1).runs
        self.flattered = self.client.wait_for_run(queued.id, timeout=120)
        assert (queued.status, self.flattered.status) == ("queued", "completed")
        assert (self.flattered.release, self.flattered.score) == (self.first, 1)

    def rate(self):
        ratings = []
        while cards := json.loads(self.expert.open("/rate/cards"))["items"]:
            assert SYSTEM not in json.dumps(cards)
            for card in cards:
                ratings.append(int(is_right(card["question"], card["answer"])))
                sent = {"testResultId": card["testResultId"], "score": ratings[-1]}
                self.expert.open("/rate/ratings", sent)
        self.truth = sum(ratings) / len(ratings)
        assert (len(ratings), self.truth < 0.8) == (len(YEARS), True)

    def calibrate(self):
        corrected = self.client.get_run(self.flattered.id).corrected
        assert corrected.estimate == pytest.approx(self.truth, abs=0.05)
        assert self.client.get_calibration_agreement(suite=SUITE).recommended_default_judge is None
        self.command("ratings", "add-judges", self.flattered.id, "--judge", "careful")
        agreement = self.client.get_calibration_agreement(suite=SUITE)
        assert agreement.recommended_default_judge == "careful"

    def fix(self):
        """Only the nominated judge sees that anything is left to fix."""
        options = ("--system", self.first, "--max-iterations", 1, "--no-review", "--max-cost", 5)
        loop = self.command("autofix", SUITE, *options)
        assert (loop["prompt"], loop["heldOut"]["tuned"]) == (SECOND_FIX, 1)
        assert loop["heldOut"]["baseline"] < 1
        self.second = loop["release"]

    def ask_the_arena(self):
        variants = [self.first, self.second]
        self.client.create_arena_preset(name="site", variants=variants, suite=SUITE)
        path = self.expert.submit("/vote", question=LIVE_QUESTION)
        self.impression, page = path.rpartition("/")[2], self.expert.open(path)
        answers = self.client.get_impression(self.impression).answers
        assert SYSTEM not in page and all(answer.text in page for answer in answers)
        [right] = [answer for answer in answers if is_right(LIVE_QUESTION, answer.text)]
        self.expert.submit(path, winner=right.label)
        assert self.command("arena", "leaderboard")["ranking"][0]["system"] == self.second

    def promote(self):
        self.client.promote_from_arena(SUITE, impression_id=self.impression)
        self.command("arena", "confirm", SUITE, self.impression)
        added = self.client.list_tests(SUITE).tests[-1]
        assert (added.question, added.references) == (LIVE_QUESTION, ["In 1200."])

    def graduate(self):
        runs = {run["release"]: run for run in self.command("arena", "run", SUITE)["runs"]}
        self.loser, self.winner = runs[self.first], runs[self.second]
        assert (self.winner["score"], self.winner["scoredCount"]) == (1, len(YEARS) + 1)
        assert self.loser["score"] == pytest.approx(self.truth * len(YEARS) / (len(YEARS) + 1))
        self.command("arena", "graduate", SUITE)
        assert not is_right(LIVE_QUESTION, self.served_answer())
        self.command("arena", "graduate", SUITE, "--apply")
        assert is_right(LIVE_QUESTION, self.served_answer())

    def export(self):
        made = self.command(
            "export-sft", self.winner["id"], "--out", "sft.jsonl", "--hold-out", 0.5
        )
        lines = (self.project.folder / "sft.jsonl").read_text().splitlines()
        self.taught = [json.loads(line)["messages"][-2:] for line in lines]
        assert made["exported"] == len(lines) == len(YEARS) + 1 - made["skipped"] > 10
        assert all(is_right(asked["content"], said["content"]) for asked, said in self.taught)

    def gate(self):
        self.command("gate", self.loser["id"], "--baseline", self.winner["id"], code=1)
        gate = self.command("post-finetune-qa", SUITE, "--model", "tuned", "--margin", 0.3)
        self.gated = self.client.get_run(gate["runId"])
        asked = {result.question for result in self.client.list_results(self.gated.id).results}
        assert (gate["passed"], self.gated.score) == (True, 1)
        assert len(asked) > 10 and asked.isdisjoint(each["content"] for each, _ in self.taught)

    def publish(self):
        made = self.command("trust", "publish", self.winner["id"], "--out", "bundle")
        self.project.write("key.pem", self.command("trust", "key")["publicKey"])
        exposure = self.client.get_trust_run_exposure(made["id"])
        self.shared = self.client.share_trust_run(made["id"], confirmation=exposure.confirmation)
        assert self.second in Browser(self.shared.url).open("")

    def verify(self):
        for place in ("bundle", self.shared.url):
            assert self.command("verify", place, "--key", "key.pem")["valid"]
        [samples] = self.project.folder.glob("bundle/*/samples_*.jsonl")
        signed = samples.read_bytes()
        assert LIVE_QUESTION.encode() in signed
        samples.write_bytes(signed.replace(b"In 1201.", b"In 1301."))
        assert not self.command("verify", "bundle", "--key", "key.pem", code=1)["valid"]
        samples.write_bytes(signed)

    def served_answer(self):
        asked = {"model": "default", "messages": [{"role": "user", "content": LIVE_QUESTION}]}
        path, key = "/v1/chat/completions", f"Bearer {self.key}"
        reply = Browser(self.url).open(path, asked, Authorization=key)
        return json.loads(reply)["choices"][0]["message"]["content"]

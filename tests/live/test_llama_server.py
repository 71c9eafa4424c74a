"""A suite from the command line against a real server.

The model is far too small to judge well, so nothing here depends on which scores it gives.
"""

import json
import os
import subprocess
import sys

import pytest

SUITE = """\
name: capitals
tests:
  - {{id: italy, question: "What is the capital of Italy?", references: [Rome]}}
models:
  chat: {{base_url: "{url}", model: local, price: {{input: 0, output: 0}}, max_output_tokens: 24}}
  judge: {{base_url: "{url}", model: local, price: {{input: 0, output: 0}}, max_output_tokens: 400}}
judge: judge
systems:
  bot: {{type: chat, model: chat, prompt: Answer in one short sentence.}}
scorers: [llm-correctness, llm-completeness-coverage]
"""


@pytest.fixture(scope="module")
def finished(llama_server, tmp_path_factory):
    """The run's summary, and its results by test id."""
    folder = tmp_path_factory.mktemp("suite")
    (folder / "suite.yaml").write_text(SUITE.format(url=llama_server.base_url), encoding="utf-8")

    def calibrant(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", "calibrant", *arguments, "--json"],
            cwd=folder,
            env=os.environ | {"CALIBRANT_HOME": str(folder / "home"), "no_proxy": "127.0.0.1"},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == 0, done.stderr + done.stdout
        return json.loads(done.stdout)

    # The server takes one request at a time, and a queued one's timeout would be running.
    (run,) = calibrant("run", "suite.yaml", "--concurrency", "1")["runs"]
    return run, {result["testId"]: result for result in calibrant("results", run["id"])["results"]}


def test_a_suite_is_answered_and_judged_by_a_real_model(finished, llama_server):
    run, results = finished
    assert "Rome" in results["italy"]["answer"]
    for result in results.values():
        for key in "llm-correctness", "llm-completeness-coverage":
            verdict = result["scores"][key]
            assert verdict["status"] == "scored", verdict
            assert verdict["reasoning"]
            assert verdict["judge"] == llama_server.model
        completeness = result["scores"]["llm-completeness-coverage"]
        holds = [claim["holds"] for claim in completeness["claims"]]
        assert completeness["score"] == pytest.approx(sum(holds) / len(holds))
    assert (run["status"], run["scoredCount"], run["costUSD"]) == ("completed", 1, 0)

import hashlib
import json
import re
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

from calibrant.features.trust.keys import private_key
from calibrant.features.workspaces.opening import open_workspace
from tests.support.model_server import Reply, error, verdict
from tests.support.project import number_in, numbered_tests
from tests.support.trust import NASTY, mixed_run, publish

DOCS = Path(__file__).parents[3] / "docs/how-to/publish-a-run.md"


def test_a_bundle_holds_the_evidence_in_the_harness_layout_and_nothing_private(project):
    run = mixed_run(project)
    signed, bundle = publish(project)["attestation"], project.folder / "bundle"
    assert signed["headline"] == {name: run[name] for name in signed["headline"]}
    assert (run["errorCount"], run["unscoredCount"], run["refusalCount"]) == (2, 2, 2)
    assert re.fullmatch(r"bot__1/samples_support_[-\dT.]+\.jsonl", signed["samplesFile"])

    lines = (bundle / signed["samplesFile"]).read_text().splitlines()
    samples = list(map(json.loads, lines))
    assert [sample["doc_id"] for sample in samples] == [n // 2 for n in range(24)]
    sample = samples[6]
    assert (sample["target"], sample["resps"]) == ("answer 3", [[f"answer 3 {NASTY}"]])
    assert {name: sample[name] for name in sample["metrics"]} == {
        "score": 2.5 / 3,
        "answer-match": 1,
        "scorer:doc": 0.75,
    }
    hashed = json.dumps(sample["doc"], indent=2, ensure_ascii=False).encode()
    assert sample["doc_hash"] == hashlib.sha256(hashed).hexdigest()
    assert "too long" in samples[0]["calibrant"]["error"]

    results = json.loads((bundle / signed["resultsFile"]).read_text())
    assert results["results"]["support"]["score,none"] == run["score"]
    judged = results["configs"]["support"]["metric_list"][1]
    assert judged["rubricVersion"] == hashlib.sha256(judged["rubric"].encode()).hexdigest()[:16]

    envelope = json.loads((bundle / "manifest.dsse.json").read_text())
    everything = b64decode(envelope["payload"]).decode()
    everything += "".join(path.read_text() for path in bundle.rglob("*.json*"))
    for private in ("private-note", "private-prompt", str(project.folder), project.server.base_url):
        assert private not in everything


def test_another_dsse_library_and_the_script_in_the_docs_verify_it(project):
    run = mixed_run(project)
    published = publish(project)
    envelope = Envelope.from_dict(json.loads(Path("bundle/manifest.dsse.json").read_text()))
    key = SSlibKey.from_crypto(
        load_pem_public_key(Path("key.pem").read_bytes()), published["keyId"]
    )
    assert list(envelope.verify([key], 1)) == [published["keyId"]]

    script = re.search(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]
    assert "calibrant" not in script
    check = [sys.executable, "-c", script, "bundle", "key.pem"]
    assert subprocess.check_output(check, text=True) == f"Valid: {run['score']:.3f}\n"
    project.write("bundle/calibration.json", "{}")
    assert "changed" in subprocess.run(check, capture_output=True, text=True).stderr


def test_the_manifest_counts_other_runs_even_if_they_were_deleted(project):
    project.serve()
    project.judged_suite(2, scorers=["exact-match"])
    project.run()
    project.judged_suite(3, scorers=["exact-match"])
    project.cli("runs", "delete", project.run()["id"])
    project.run()
    project.run("--limit", 2)
    others = publish(project)["attestation"]["otherRuns"]
    assert others == {"ofThisSuiteVersion": 2, "ofAnySuiteVersion": 3}
    said = project.cli("verify", "bundle", "--key", "key.pem").out
    assert "2 other runs of bot@1" in said
    assert "took 2 of the suite's 3 tests" in said


def test_old_bundles_verify_after_rotation_and_no_private_key_is_in_the_store(project):
    mixed_run(project, 4)
    old = publish(project, out="old")
    with open_workspace() as workspace:
        secret = private_key(workspace).secret
    stored = b"".join(path.read_bytes() for path in Path(".calibrant").glob("calibrant.db*"))
    assert secret.encode() not in stored
    assert bytes.fromhex(secret) not in stored

    project.cli("trust", "key", "--rotate")
    assert publish(project, out="new")["keyId"] != old["keyId"]
    project.cli("verify", "old", "--key", "key.pem", code=1)
    project.write("all.json", project.cli("trust", "key", "--all", "--json").out)
    for folder in ("old", "new"):
        assert project.json("verify", folder, "--key", "all.json")["valid"]


def test_what_cannot_be_vouched_for_is_refused_before_anything_is_written(project):
    mixed_run(project, 4)
    project.write("taken/notes.txt", "mine")
    assert "new or empty" in project.cli("trust", "publish", "last", "--out", "taken", code=2).err
    project.cli("report", "last", "--out", "report.json")
    imported = project.json("results", "report.json", "--workspace", "other")["results"][0]["id"]
    run_id = re.match("run_[0-9a-f]+", imported)[0]
    assert "imported" in project.cli("trust", "publish", run_id, "--workspace", "other", code=2).err
    project.run("--max-cost", 0, code=3)
    assert "only a completed run" in project.cli("trust", "publish", "last", code=2).err
    assert project.json("trust", "list")["trustRuns"] == []


def test_a_third_partys_score_needs_the_acknowledgement_and_to_be_public_consent(project):
    mixed_run(project, 4)
    project.write("theirs.json", [{"testId": "t3", "text": "answer 3"}])
    theirs = project.json(
        "external-run", "support", "--target", "Rival", "--answers", "theirs.json"
    )
    rescored = project.json("rescore", theirs["runId"], "--scorer", "exact-match")["runs"][0]
    for run_id in (theirs["runId"], rescored["id"]):
        assert "someone else's product" in project.cli("trust", "publish", run_id, code=2).err
    project.cli("trust", "publish", theirs["runId"], "--acknowledge-third-party")
    assert "no consent" in project.cli("trust", "share", "last", "--yes", code=2).err
    project.cli("external-use", "support", "--allow")
    assert project.json("trust", "share", "last", "--yes")["publicSince"]
    project.cli("runs", "delete", theirs["runId"])
    assert "was deleted" in project.cli("trust", "publish", rescored["id"], code=2).err


def test_rescoring_does_not_hide_where_the_answers_came_from(project):
    def rescored():
        project.cli("rescore", "last", "--scorer", "exact-match")
        return project.json("trust", "publish", "last")["attestation"]

    asked, signed = mixed_run(project, 4), rescored()
    assert (signed["answerSource"], signed["models"]) == ("chat", ["target"])
    project.cli("runs", "delete", asked["id"])
    assert project.json("trust", "publish", "last")["attestation"]["answerSource"] == "unknown"
    project.write("given.csv", "question,answer,reference\nWhy?,So.,So.\n")
    project.cli("grade", "given.csv", "--scorer", "answer-match")
    rescored()
    publish(project)
    assert "were handed to Calibrant" in project.cli("verify", "bundle", "--key", "key.pem").out


def test_an_error_does_not_give_away_a_servers_address(project):
    cause = "Connect call failed ('10.1.2.3', 8000), ('fd00::1', 80, 0, 0) at http://inner/v1"
    project.serve(lambda request: error(400, cause) if number_in(request) else "answer 0")
    project.judged_suite(2, scorers=["exact-match"])
    project.run()
    samples = Path("bundle", publish(project)["attestation"]["samplesFile"]).read_text()
    assert "Connect call failed its address, its address at its address" in samples


def test_no_folder_of_a_document_or_a_model_is_in_a_bundle(project):
    project.serve(lambda request: Reply(verdict(1), model="/srv/ada/models/small.gguf"))
    sources = ["/home/ada/docs/a.pdf", "C:\\Users\\ada\\b.pdf", "https://shop.test/help/c"]
    contexts = [{"text": "Run /usr/bin/env.", "doc": each, "id": f"{each}#1"} for each in sources]
    project.write("found.py", f"answer = lambda question: ('It is so.', {contexts!r})")
    project.judged_suite(
        numbered_tests(2, doc="/home/ada/docs/a.pdf", group="/home/ada/docs/a.pdf"),
        models={"judge": project.model("/home/ada/judge")},
        systems={"bot": {"type": "python", "target": "found:answer"}},
        scorers=["context-hit", "llm-correctness"],
    )
    project.run()
    published = publish(project)
    texts = [path.read_text() for path in Path("bundle").rglob("*.json*")]
    whole = json.dumps(published["attestation"]) + "".join(texts)
    assert "ada/" not in whole
    assert "Users" not in whole
    assert all(kept in whole for kept in ("a.pdf", "small.gguf", sources[2], "/usr/bin/env"))
    assert project.json("verify", "bundle", "--key", "key.pem")["valid"]

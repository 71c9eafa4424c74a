import hashlib
import json
import shutil
import zipfile
from base64 import b64decode, b64encode, urlsafe_b64encode
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant.crypto.signing import PrivateKey
from calibrant.domain.progress import Listener
from calibrant.features.trust.manifest import MANIFEST_FILE, PAYLOAD_TYPE
from calibrant.features.trust.verifying import verify_at
from calibrant.stats import mean_interval
from tests.support.fuzzing import chances, examples, mutated_bytes, mutated_data
from tests.support.project import Project
from tests.support.trust import mixed_run, publish

MANIFEST = Path("bundle", MANIFEST_FILE)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("publisher")
    with pytest.MonkeyPatch.context() as monkeypatch, Project(folder) as project:
        monkeypatch.chdir(folder)
        monkeypatch.setenv("CALIBRANT_HOME", str(folder / "home"))
        monkeypatch.delenv("CALIBRANT_DATABASE_URL", raising=False)
        mixed_run(project)
        publish(project)
    return folder


@pytest.fixture
def problems(project, original):
    shutil.copytree(original / "bundle", "bundle")
    shutil.copy(original / "key.pem", "key.pem")

    def problems(place="bundle", key="key.pem"):
        checked = project.json("verify", place, *(["--key", key] if key else []), code=1)
        assert (checked["valid"], checked["attestation"]) == (False, None)
        return "\n".join(checked["problems"])

    return problems


def one(pattern):
    [path] = Path("bundle").rglob(pattern)
    return path


def sign_again(change=lambda statement: None):
    """As a dishonest publisher would: with the right digests, under a key that is then trusted."""
    statement = json.loads(b64decode(json.loads(MANIFEST.read_text())["payload"]))
    for subject in statement["subject"]:
        content = Path("bundle", subject["name"]).read_bytes()
        subject["digest"]["sha256"] = hashlib.sha256(content).hexdigest()
    change(statement)
    key = PrivateKey()
    MANIFEST.write_text(key.envelope(PAYLOAD_TYPE, json.dumps(statement).encode()))
    Path("key.pem").write_text(key.public.pem)


def change_samples(change):
    samples = list(map(json.loads, one("samples_*").read_text().splitlines()))
    change(samples)
    one("samples_*").write_text("".join(json.dumps(sample) + "\n" for sample in samples))


def test_an_untouched_bundle_is_valid_with_no_store_and_says_what_it_does_not_prove(
    project, problems
):
    said = project.cli("verify", "bundle", "--key", "key.pem").out
    assert said.startswith("Valid: bot@1 scored")
    assert "does not show that the system really gave these answers" in said
    assert "leaves out 4 results" in said
    assert not Path(".calibrant").exists()
    assert project.json("verify", shutil.make_archive("b", "zip", "bundle"), "--key", "key.pem")


def test_a_zipped_folder_and_a_key_saved_by_powershell_are_read(project, problems):
    Path("key.pem").write_text(Path("key.pem").read_text(), encoding="utf-16", newline="\r\n")
    path = shutil.make_archive("b", "zip", ".", "bundle")
    assert project.json("verify", path, "--key", "key.pem")["valid"]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("bundle/more", "")
    assert problems(path).startswith("'more' was added")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("bundle/most", "")
    assert "Unpack it" in problems(path)


@pytest.mark.parametrize(
    ("scores", "groups", "interval"),
    [
        ([1, 0, 1], None, (0.0942993, 0.9915962)),
        ([0.25, 0.5, 1, 0.75] * 5, ["a", "a", "b", "b", *[None] * 16], (0.4510452, 0.7721691)),
    ],
)
def test_the_interval_of_a_bundle_already_signed_stays_what_it_was(scores, groups, interval):
    """A new method needs a new predicate type, and `verify` must keep this one for the old."""
    mean = mean_interval(scores, groups)
    assert (mean.low, mean.high) == pytest.approx(interval, abs=1e-6)


@pytest.mark.parametrize("pattern", ["samples_*", "results_*", "calibration.json"])
def test_a_changed_or_removed_file_is_named(problems, pattern):
    path = one(pattern)
    name = path.relative_to("bundle").as_posix()
    path.write_bytes(path.read_bytes() + b" ")
    assert problems().startswith(f"{name!r} was changed")
    path.unlink()
    assert problems() == f"{name!r} is missing: the manifest lists it."


def test_an_added_file_or_a_lost_manifest_is_named(project, problems):
    project.write("bundle/deep/.hidden", "")
    assert problems() == "'deep/.hidden' was added: the manifest does not list it."
    MANIFEST.unlink()
    assert "manifest.dsse.json is missing" in problems()


def test_only_a_key_from_outside_counts(project, problems):
    assert "proves nothing" in problems(key=None)
    trusted = Path("key.pem").read_text()
    sign_again()
    shutil.move("key.pem", "bundle/key.pem")
    assert "lies inside the bundle" in problems(key="bundle/key.pem")
    Path("bundle/key.pem").unlink()
    project.write("key.pem", trusted)
    assert "another key signed this bundle" in problems()
    assert "no Ed25519 public key" in project.cli("verify", "bundle", "--key", MANIFEST, code=2).err


def test_the_key_id_decides_nothing_but_the_payload_and_its_type_do(project, problems):
    envelope = json.loads(MANIFEST.read_text())
    payload = b64decode(envelope["payload"])
    del envelope["signatures"][0]["keyid"]
    project.write(
        str(MANIFEST), envelope | {"payload": urlsafe_b64encode(payload).decode(), "x": 1}
    )
    project.cli("verify", "bundle", "--key", "key.pem")
    renamed = b64encode(payload.replace(b"support", b"harder!")).decode()
    for change in ({"payload": renamed}, {"payloadType": "text/plain"}):
        project.write(str(MANIFEST), envelope | change)
        assert "was changed afterwards" in problems()


@pytest.mark.parametrize(
    ("field", "value"), [("score", 0.99), ("interval", [0.6, 0.61]), ("errorCount", 0)]
)
def test_a_signed_headline_that_the_samples_do_not_give_is_refused(problems, field, value):
    sign_again(lambda statement: statement["predicate"]["headline"].update({field: value}))
    assert "but the samples give" in problems()


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda samples: samples[10].update(score=1.0), "not the weighted mean"),
        (lambda samples: samples[2].update(score=1.0), "not the weighted mean"),
        (lambda samples: samples.pop(4), "out of order"),
        (lambda samples: samples.pop(), "there are 23 samples"),
        (lambda samples: samples[5].clear(), "Line 6 of the samples is no sample"),
    ],
)
def test_signed_samples_must_add_up(problems, change, says):
    change_samples(change)
    sign_again()
    assert says in problems()


@pytest.mark.parametrize("name", ["../key.pem", "/etc/hostname", "a/../../x", "C:\\x", "a//b", ""])
def test_a_path_outside_the_folder_is_refused(problems, name):
    sign_again(lambda signed: signed["subject"].append({"name": name, "digest": {"sha256": ""}}))
    assert problems() == f"The path {name!r} points outside the bundle's folder. It was not opened."


def test_a_link_is_refused_though_it_leads_to_the_right_content(problems):
    shutil.move("bundle/bot__1", "elsewhere")
    Path("bundle/bot__1").symlink_to(Path("elsewhere").absolute())
    assert "'bot__1' is a link" in problems()


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_archive_may_not_hold_two_files_of_one_name_or_be_cut_short(problems):
    path = Path(shutil.make_archive("b", "zip", "bundle"))
    with zipfile.ZipFile(path, "a") as archive:
        archive.write("bundle/calibration.json", "calibration.json")
    assert "2 files called 'calibration.json'" in problems(path)
    path.write_bytes(path.read_bytes()[:-200])
    assert "cut short" in problems(path)


@examples(60)
@given(st.data())
def test_no_damage_to_a_file_passes_or_crashes(problems, data):
    path = data.draw(st.sampled_from(sorted(Path("bundle").rglob("*.json*"))))
    content = path.read_bytes()
    start = data.draw(st.integers(0, len(content) - 1))
    end = start + data.draw(st.integers(0, 20))
    damaged = content[:start] + data.draw(st.binary(max_size=8)) + content[end:]
    path.write_bytes(damaged)
    checked = verify_at("bundle", [Path("key.pem")], Listener())
    path.write_bytes(content)
    # An envelope's spacing and its key id are not signed.
    assert checked.valid == (damaged == content) or path == MANIFEST
    assert checked.valid != bool(checked.problems)


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (
            lambda file: file["results"]["support"].update({"answer-match,none": 0.1}),
            "score as 0.1",
        ),
        (
            lambda file: file["calibrant"]["byScorer"][1].update(score=1),
            "for 'doc', the score as 1",
        ),
        (lambda file: file["calibrant"]["byScorer"][1].update(failedCount=0), "failed count as 0"),
        (lambda file: file["calibrant"]["byScorer"][0].update(interval=[0, 1]), "interval as"),
        (lambda file: file["calibrant"]["byScorer"].pop(), "that of each scorer"),
    ],
)
def test_each_scorers_signed_figures_must_be_those_of_the_samples(problems, change, says):
    results = json.loads(one("results_*").read_text())
    change(results)
    one("results_*").write_text(json.dumps(results))
    sign_again(lambda statement: statement["subject"].reverse())
    assert says in problems()


@examples(30)
@given(chance=chances)
def test_nothing_that_a_publisher_signs_or_packs_crashes_the_check(problems, original, chance):
    shutil.copytree(original / "bundle", "bundle", dirs_exist_ok=True)
    path = one(chance.choice(["samples_*", "results_*"]))
    texts = path.read_text().splitlines() if "samples" in path.name else [path.read_text()]
    at = chance.randrange(len(texts))
    texts[at] = json.dumps(mutated_data(json.loads(texts[at]), chance))
    path.write_text("\n".join(texts))
    sign_again(lambda signed: signed.update(predicate=mutated_data(signed["predicate"], chance)))
    archive = Path(shutil.make_archive("b", "zip", "bundle"))
    archive.write_bytes(mutated_bytes(archive.read_bytes(), chance))
    for place in ("bundle", "b.zip"):
        checked = verify_at(place, [Path("key.pem")], Listener())
        assert checked.valid != bool(checked.problems)
        checked.model_dump_json()

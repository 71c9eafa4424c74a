import os
from urllib.parse import urlsplit

import pytest

from calibrant.errors import StorageError
from calibrant.features.trust import pages
from calibrant.features.workspaces.storage import open_storage
from calibrant.net.storage import Storage
from calibrant.store.database import Database
from tests.support.seaweedfs import BUCKET, SECRET_KEY, s3_server
from tests.support.server import Server
from tests.support.trust import mixed_run, publish


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as environment:
        yield environment


@pytest.fixture
def bucket(s3, monkeypatch, tmp_path):
    for name, value in s3.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("CALIBRANT_STORAGE", f"s3://{BUCKET}/{tmp_path.name}")


@pytest.fixture
def server(project, monkeypatch):
    with Server(project.folder) as server:
        monkeypatch.setenv("CALIBRANT_PUBLIC_URL", server.url)
        yield server


@pytest.mark.parametrize("place", ["folder", "bucket"])
def test_a_page_is_there_only_between_sharing_and_withdrawing(
    project, server, monkeypatch, request, place
):
    if place == "bucket":
        request.getfixturevalue("bucket")
    monkeypatch.setattr(pages, "SAMPLES_A_PAGE", 10)
    run = mixed_run(project)
    url = publish(project)["url"]
    path = urlsplit(url).path
    refused = project.cli("trust", "share", "last", code=2).err
    assert "12 questions" in refused
    assert "still private" in refused
    assert "private, or withdrawn" in project.cli("verify", url, "--key", "key.pem", code=2).err

    project.cli("trust", "share", "last", "--yes")
    with monkeypatch.context() as no_database:
        no_database.delattr(Database, "read")
        first = server.request("GET", path)
        others = [server.request("GET", path.replace("index", f"page-{n}")).text for n in (2, 3)]
        assert project.json("verify", url, "--key", "key.pem")["valid"]
    assert f"{run['score']:.3f}" in first.text
    assert f"{run['interval'][0]:.3f} to {run['interval'][1]:.3f}" in first.text
    assert [page.count("<article") for page in (first.text, *others)] == [10, 10, 4]
    assert "&lt;script&gt;" in first.text
    assert "<script" not in first.text

    assert project.json("trust", "withdraw", "last")["withdrawnAt"]
    for name in ("index.html", "page-2.html", "bundle.zip", "..%2F..%2Ftrust"):
        assert server.request("GET", path.replace("index.html", name)).status == 404
    assert len(open_storage().keys("")) == 4
    project.cli("trust", "delete", "last")
    assert open_storage().keys("") == []


def test_over_rest_it_must_be_shown_first_and_a_damaged_one_is_not_shared(
    project, server, monkeypatch
):
    mixed_run(project, 4)
    call = server.session()
    monkeypatch.setenv("CALIBRANT_SERVER", server.url)
    monkeypatch.setenv("CALIBRANT_API_KEY", server.key())
    published = publish(project)
    keys = f"/.well-known/calibrant/keys/{published['attestation']['workspaceId']}"
    project.write("keys.json", server.request("GET", keys).text)
    assert project.json("verify", "bundle", "--key", "keys.json")["valid"]

    refused = call("POST trust-runs/last/share", {"confirmation": "yes"}, status=400)
    assert refused["error"]["field"] == "confirmation"
    [stored] = (project.folder / ".calibrant").rglob("calibration.json")
    stored.write_text("{}")
    assert not call("GET trust-runs/last/verification")["valid"]
    assert "damaged" in project.cli("trust", "share", "last", "--yes", code=2).err

    monkeypatch.setenv("CALIBRANT_PUBLIC_STORAGE", str(stored))  # A file, and so of no use.
    broken = server.request("GET", urlsplit(published["url"]).path)
    assert (broken.status, project.folder.name in broken.text) == (503, False)


def test_a_large_file_goes_to_s3_in_parts_and_a_wrong_key_is_named(bucket, monkeypatch, tmp_path):
    (tmp_path / "large").write_bytes(content := os.urandom(11 << 20))
    open_storage().put("a b/large", tmp_path / "large")
    assert b"".join(open_storage().read("a b/large")) == content
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY[::-1])
    with pytest.raises(StorageError, match="the keys") as refused:
        open_storage().put("other", tmp_path / "large")
    assert SECRET_KEY[::-1] not in refused.value.message


def test_an_r2_address_names_its_endpoint_and_needs_keys(monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID", raising=False)
    with pytest.raises(StorageError, match="needs AWS_ACCESS_KEY_ID"):
        Storage("r2://account/bucket/under")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    store = Storage("r2://account/bucket/under")._store
    assert store.config["endpoint"] == "https://account.r2.cloudflarestorage.com"
    assert (store.config["bucket"], store.config["region"], store.prefix) == (
        "bucket",
        "auto",
        "under",
    )
    with pytest.raises(StorageError) as refused:
        Storage("s3://id:secret@bucket")
    assert "id:secret" not in refused.value.message

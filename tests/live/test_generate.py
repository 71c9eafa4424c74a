"""`calibrant generate` against a real server.

The model is far too small to write good tests, so nothing here depends on how many it gets right.
"""

from calibrant.files.cases import CaseFile

TEXT = "The museum in Leeds opens at nine in the morning."


def test_a_real_model_is_asked_and_what_it_writes_is_verified(project, llama_server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    project.write("docs/museum.txt", TEXT)
    project.write(
        "calibrant.toml",
        f'[models.small]\nmodel = "llamacpp:local"\nbase_url = "{llama_server.base_url}"\n'
        "max_output_tokens = 120\n",
    )
    ended = project.cli("generate", "docs", "--model", "small", "--count", 1, "--json", code=None)
    made = ended.json
    assert (made["status"], made["costUSD"]) == ("completed", 0)
    assert ended.code == (0 if made["tests"] else 3)
    # At least one reply had the form that was asked for, and got as far as the checks.
    assert made["tests"] or made["dropped"].keys() - {"noReply"}, ended.err
    for case in CaseFile(project.folder / "tests.yaml") if made["tests"] else []:
        assert case.passages == [TEXT[case.span[0] : case.span[1]]]
        assert case.metadata["model"] == llama_server.model

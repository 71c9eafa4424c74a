import pytest

from calibrant.errors import InputError
from calibrant.harness import QASettings


@pytest.mark.parametrize("table", ["default.ai.qa", "ai.qa"])
def test_every_key_is_read(tmp_path, monkeypatch, table):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "settings.toml").write_text(
        f'[other]\nx = 1\n[{table}]\nenabled = false\nmodel_alias = "m"\ndefault_threshold = 0\n'
        'default_dataset_path = "./data/golden.jsonl"\noutput_path = "out"\n',
        encoding="utf-8-sig",
    )
    assert QASettings.from_toml() == QASettings(
        enabled=False,
        model_alias="m",
        default_threshold=0,
        default_dataset_path=tmp_path / "data" / "golden.jsonl",
        output_path=tmp_path / "out",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[ai.qa]\ndefault_treshold = 1", "default_threshold"),
        ("[ai.qa]\ndefault_threshold = 70", "default_threshold"),
        ("ai = 3", r"no \[default.ai.qa\]"),
        ("[ai.qa", "not valid TOML"),
        (None, "settings.toml"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    if content is not None:
        (tmp_path / "settings.toml").write_text(content)
    with pytest.raises(InputError, match=message):
        QASettings.from_toml(tmp_path / "settings.toml")

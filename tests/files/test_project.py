import pytest

from calibrant.domain.project import ProjectSpec
from calibrant.errors import InputError
from calibrant.files.project import read_project
from tests.support.user_files import write


def test_no_file_shares_nothing(tmp_path):
    assert read_project(tmp_path) == ProjectSpec()


def test_models_and_judge(tmp_path):
    write(tmp_path / "calibrant.toml", '\ufeffjudge = "big"\r\n[models]\r\nbig = "openai:é"\r\n')
    assert read_project(tmp_path) == ProjectSpec(judge="big", models={"big": {"model": "openai:é"}})


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("judge = big", "line 1"),
        ("[model.a]\nmodel = 'm'", "Did you mean 'models'?"),
        ("[models.a]\nmodel = 'm'\napi_key = 'sk-secret'", "models.a.api_key: A key must not"),
        ("a = " + "[" * 5000, "nested more than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused(tmp_path, content, expected):
    write(tmp_path / "calibrant.toml", content)
    with pytest.raises(InputError, match=r"calibrant\.toml") as caught:
        read_project(tmp_path)
    assert expected in caught.value.message
    assert "sk-secret" not in caught.value.message

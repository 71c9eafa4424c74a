import pytest

from calibrant.errors import InputError
from calibrant.files.project import read_project
from calibrant.files.remarks import Remarks
from calibrant.files.table import read_table
from tests.support.user_files import write


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.json", '```json\n[{"question": "a"}]\n```', "lines with ```"),
        ("t.jsonl", '```\n{"question": "a"}\n```', "lines with ```"),
        ("t.yaml", "```yaml\n- question: a\n```", "lines with ```"),
        ("calibrant.toml", '```toml\njudge = "m"\n```', "lines with ```"),
        ("t.json", '[{"question":\xa0"a"}]', "no-break spaces"),
        ("t.yaml", "name:\xa0shop\ntests: []", "no-break spaces"),
        ("calibrant.toml", 'judge =\xa0"m"', "no-break spaces"),
        ("t.json", "[{“question”: “a”}]", "curly quotes"),
        ("t.jsonl", '{"question": “a”}', "curly quotes"),
        ("calibrant.toml", "judge = “m”", "curly quotes"),
        ("t.json", '[{"question": "Is “a”: b,\xa0c?"},]', "no comma before"),
        ("t.yaml", "- question: Is it “a”,\xa0or b?\n\treference: a", "not tabs"),
    ],
)
def test_text_that_pasting_has_broken_is_told_the_cause(tmp_path, name, text, cause):
    path = write(tmp_path / name, text)
    with pytest.raises(InputError, match=cause):
        read_project(tmp_path) if name.endswith("toml") else list(read_table(path, Remarks(name)))

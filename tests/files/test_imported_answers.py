import pytest

from calibrant.errors import InputError
from calibrant.files.imported_answers import read_answers

ROWS = '[{"testId": "0042", "text": "1.10", "latencyMs": 840}, {"testId": 7, "text": ""}]'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", ROWS),
        ("a.json", f'\ufeff{{"answers": {ROWS}}}'),
        ("a.jsonl", '{"id": "0042", "answer": 1.10, "latency_ms": 840}\n{"id": 7, "answer": ""}'),
        ("a.csv", "Staging export\n\nTest ID;Text ;Latency ms;Notes\n0042;1.10;840;x\n\n7;;;\n"),
    ],
)
def test_every_spelling_gives_the_same_answers(project, name, content):
    answers = read_answers(project.write(name, content))
    assert [(each.test_id, each.text, each.latency_ms) for each in answers] == [
        ("0042", "1.10", 840),
        ("7", "", None),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[]", "There are no answers"),
        ('[{"testId": "a", "text": "b"}, {"testId": "c"}]', "item 2: text: This key is missing"),
        ('[{"text": "b", "latencyMs": "slow"}]', "(?s)testId: This key.*latencyMs: This must be"),
        ("[{'testId': 1}]", "not valid JSON"),
    ],
)
def test_a_bad_file_says_where(project, content, message):
    with pytest.raises(InputError, match=message):
        read_answers(project.write("a.json", content))


def test_an_id_may_be_spelled_like_the_total_beneath_it(project):
    table = project.write("a.csv", "testId,text,latencyMs\nproduct,6,10\nsum,5,20\nTotal,,30\n")
    assert [each.test_id for each in read_answers(table)] == ["product", "sum"]

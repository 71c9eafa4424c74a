import pytest

from calibrant.errors import InputError
from calibrant.files.formats.yaml_reader import parse_yaml
from calibrant.files.values import as_data


def test_only_plain_numbers_booleans_and_nulls_are_typed():
    document = parse_yaml("[1, -1.5, 1e3, true, ~, no, 0042, 2024-01-02, .nan, '1', !!str 2]", "s")
    assert as_data(document) == [
        1,
        -1.5,
        1e3,
        True,
        None,
        "no",
        "0042",
        "2024-01-02",
        ".nan",
        "1",
        "2",
    ]


def test_aliases_and_merges():
    document = parse_yaml("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}\nc: {<<: [*a], x: 4}\n---\n", "s")
    assert as_data(document) == {
        "a": {"x": 1, "y": 2},
        "b": {"x": 1, "y": 3},
        "c": {"x": 4, "y": 2},
    }


LAUGHS = "a0: &a0 []\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: 1\nb: 2\na: 3\n", "line 3: The key 'a' is also on line 1"),
        ("a: 1\nb: Note: this\n", "line 2: This is not valid YAML"),
        ("a:\n\t- b\n", "line 2: This is not valid YAML"),
        ("a: {{ 2+3 }}\n", "line 1: A key must be plain text"),
        ("a: é\nb: \x1b\n", "line 2: YAML does not allow a control character"),
        ("a: !!python/object/apply:os.getcwd []", "is not supported"),
        ("a: 1\n---\nb: 2\n", "line 3: A second document"),
        ("a: &a [*a]\n", "names no anchor"),
        ("a: {<<: 1}\n", "<< merges mappings"),
        ("[" * 100_000, "nested more than 64"),
        (LAUGHS, "Aliases expand past the limit"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_yaml_is_refused_with_its_line(text, expected):
    with pytest.raises(InputError) as caught:
        parse_yaml(text, "suite.yaml")
    assert caught.value.message.startswith("suite.yaml, line ")
    assert expected in caught.value.message

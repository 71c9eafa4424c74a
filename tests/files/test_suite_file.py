import json
import os
import subprocess
import sys

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from calibrant.domain.case import Case, ToolCall, with_ids
from calibrant.domain.suite import SuiteSpec
from calibrant.errors import InputError
from calibrant.files.suite_file import dump_suite, parse_suite, read_suite
from tests.support.fuzzing import examples
from tests.support.user_files import write


def parse(content, format="yaml"):
    return parse_suite(content, format, source="support.yaml", folder=None)


def dump(spec, cases, format="yaml"):
    return "".join(dump_suite(spec, cases, format))


def test_settings_are_typed_and_tests_are_text():
    spec, cases, _ = parse("""
name: 2024
threshold: 0.70
models:
  small: {model: 4.10, max_output_tokens: 9}
systems:
  app: {type: http, url: "http://x", headers: {Version: 2.0}, body: {n: 3, on: true, zip: 0042}}
scorers:
  - {type: json-schema, schema: {maximum: 1.5}}
  - {type: regex, pattern: 1.10, negate: true}
tests:
  - {id: 0042, question: 1.10, references: [1.10, no, 2024-01-02], since: 2024-01-02}
  - {question: {age: 3, vip: false}, references: true}
""")
    assert (spec.name, spec.threshold, spec.models["small"].model) == ("2024", 0.7, "4.10")
    assert spec.systems["app"].headers == {"Version": "2.0"}
    assert spec.systems["app"].body == {"n": 3, "on": True, "zip": "0042"}
    assert spec.scorers[0].options == {"schema": {"maximum": 1.5}}
    assert spec.scorers[1].options == {"pattern": "1.10", "negate": True}
    first, second = cases
    assert (first.id, first.question) == ("0042", "1.10")
    assert first.references == ["1.10", "no", "2024-01-02"]
    assert first.metadata == {"since": "2024-01-02"}
    assert (second.question, second.references) == ({"age": 3, "vip": False}, ["true"])


def test_a_tests_file_lies_beside_the_suite(tmp_path):
    write(tmp_path / "t.csv", "Ask,Right,Other\nWhy?,a,b\n")
    content = {
        "$schema": "s.json",
        "tests": "t.csv",
        "columns": {"question": "Ask", "reference": "Right"},
    }
    path = write(tmp_path / "support.JSON", json.dumps(content))
    spec, [case], folder = read_suite(path)
    assert (spec.name, case.references, folder) == ("support", ["a"], tmp_path)
    [case] = read_suite(path, columns={"references": "Other"}).cases
    assert case.references == ["b"]


def test_keys_may_be_left_empty():
    spec, cases, _ = parse("systems:\nscorers:\ntests:\n")
    assert (spec, list(cases)) == (SuiteSpec(name="support"), [])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "The suite is empty"),
        ("- question: a\n", "goes under `tests:`"),
        ("name: a\ntest: t.csv\n", "line 2: test: This key is unknown. Did you mean 'tests'?"),
        ("name: a\ntreshold:\n", "line 2: treshold: This key is unknown"),
        ("threshold: 70\n", "line 1: threshold: This must be less than or equal to 1"),
        ("threshold: 0,7\n", "threshold: This must be a number"),
        (
            "systems:\n  a:\n    type: chat\n    model: m\n    promt: p\n",
            "line 5: systems.a.promt: This key is unknown. Did you mean 'prompt'?",
        ),
        ("systems:\n  a: {type: chat}\n", "line 2: systems.a.model: This key is missing"),
        ("systems:\n  a: {type: chatt}\n", "Did you mean 'chat'?"),
        ("systems:\n  a: {model: m}\n", "systems.a: The key 'type' is missing"),
        ("models:\n  m: {model: m, price: {inptu: 1}}\n", "Did you mean 'input'?"),
        ("scorers:\n- a\n- {type: b, weight: -1}\n", "line 3: scorers[1].weight"),
        ("scorers: [a, a]\n", "Two scorers are called 'a'"),
        ("tests: t.csv\n", "A path is not allowed here"),
        ("tests: {question: a}\n", "a list with `- ` before each test"),
        ("columns: {qestion: a}\n", "Did you mean 'question'?"),
        ("columns: [a]\n", "columns: Map each field"),
        ("tests:\n- question: a\n- question: b\n  refrences: c\n", "line 3: 'refrences' is no"),
        ("tests:\n- {id: 1, question: a}\n- {id: 1, question: b}\n", "line 3: The id '1'"),
    ],
)
def test_a_bad_suite_is_refused_with_the_place_and_the_fix(content, expected):
    with pytest.raises(InputError) as caught:
        list(parse(content).cases)
    assert caught.value.message.startswith("support.yaml")
    assert expected in caught.value.message


@pytest.mark.parametrize(
    "content",
    [
        "api_key: sk-secret",
        "models: {m: {model: m, api_key: sk-secret}}",
        "models: {m: {model: m, api_key_env: sk-secret}}",
        "systems: {s: {type: chat, model: m, apiKey: sk-secret}}",
        "scorers: [{type: llm-rubric, api_key: sk-secret}]",
    ],
)
def test_a_key_in_the_file_is_refused_and_not_repeated(content):
    with pytest.raises(InputError, match="environment variable") as caught:
        parse(content)
    assert "sk-secret" not in caught.value.message
    assert caught.value.__cause__ is None


def test_the_export_is_plain_to_read():
    spec = SuiteSpec(
        name="support",
        systems={"bot": {"type": "http", "url": "http://x/y", "timeout": 5}},
        scorers=["answer-match", {"type": "regex", "pattern": "^a"}],
    )
    case = Case(id="1", question="几点? 🙂\n\n  Now.", references=["no"], expect_refusal=True)
    assert dump(spec, [case]).splitlines() == [
        "name: support",
        "systems:",
        "  bot:",
        "    type: http",
        "    url: http://x/y",
        "    timeout: 5.0",
        "scorers:",
        "  - answer-match",
        "  - type: regex",
        "    pattern: ^a",
        "tests:",
        '  - id: "1"',
        "    question: |-",
        "      几点? 🙂",
        "",
        "        Now.",
        "    references:",
        '      - "no"',
        "    expectRefusal: true",
    ]
    for cases in ([], [case, Case(question="b")]):
        text = dump(spec, cases, "json")
        assert text == json.dumps(json.loads(text), indent=2, ensure_ascii=False) + "\n"


NASTY = [
    *" \t\n\r:#-|>'\"\\,[]{}&*!%@`?~=.0aé谁🙂\x00\x1b\x7f\x85\xa0\u2028\ufeff",
    *[
        "no",
        "null",
        "true",
        "0042",
        "1.10",
        "1e3",
        "<<",
        "---",
        "...",
        "[1, 2]",
        '["a"]',
        ": ",
        " #",
    ],
]
texts = st.lists(st.sampled_from(NASTY), max_size=5).map("".join) | st.text(max_size=8)
numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
data = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
mappings = st.dictionaries(texts, data, max_size=2)
text_lists = st.lists(texts, max_size=2)
messages = st.fixed_dictionaries({"role": texts, "content": data})
cases = st.builds(
    Case,
    id=texts,
    question=texts.filter(str.strip)
    | st.builds(lambda key, value: {key: value}, texts, data)
    | st.tuples(messages, messages).map(list),
    references=text_lists,
    doc=st.none() | texts,
    span=st.sampled_from([None, (0, 5)]),
    context_ids=text_lists,
    passages=text_lists,
    tool_calls=st.none()
    | st.lists(st.builds(ToolCall, name=texts, arguments=st.none() | mappings), max_size=2),
    expect_refusal=st.booleans(),
    group=st.none() | texts,
    tags=text_lists,
    metadata=mappings,
)
systems = st.fixed_dictionaries(
    {"type": st.just("chat"), "model": texts}, optional={"prompt": texts}
) | st.fixed_dictionaries(
    {"type": st.just("http"), "url": st.just("http://x/#a")}, optional={"body": data}
)
specs = st.builds(
    SuiteSpec,
    name=texts.filter(bool),
    description=st.none() | texts,
    models=st.dictionaries(
        texts, st.fixed_dictionaries({"model": st.just("m"), "extra_body": mappings}), max_size=1
    ),
    systems=st.dictionaries(texts, systems, max_size=2),
    scorers=st.lists(
        st.fixed_dictionaries({"type": texts}, optional={"option": data, "pattern": data}),
        max_size=1,
    ),
    threshold=st.floats(0, 1),
)


def assert_round_trip(spec, cases):
    for format in ("yaml", "json"):
        text = dump(spec, cases, format)
        again = parse(text, format)
        assert again.spec == spec
        assert list(again.cases) == list(with_ids(cases))
        assert dump(again.spec, again.cases, format) == text
    assert yaml.load(dump(spec, cases), yaml.CSafeLoader) == json.loads(text)


@examples(60)
@given(specs, st.lists(cases, max_size=2, unique_by=lambda case: case.id))
def test_any_suite_reads_back_exactly(spec, cases):
    assert_round_trip(spec, cases)


@examples(300)
@given(texts)
@example("k" * 2000)
@example("\n a\n")
@example("\ta\n#b")
def test_any_text_reads_back_exactly(text):
    case = Case(id=text, question={text: [[text]]}, references=[text], tags=[text], group=text)
    assert_round_trip(SuiteSpec(name="s", description=text), [case])


def test_a_suite_is_utf8_under_an_ascii_locale(tmp_path):
    write(tmp_path / "t.csv", "question\n商店\n")
    path = write(tmp_path / "s.yaml", "description: café\ntests: t.csv\n")
    script = (
        "import sys, pathlib; from calibrant.files.suite_file import read_suite\n"
        "assert not {'yaml', 'python_calamine'} & set(sys.modules)\n"
        "spec, [case], _ = read_suite(pathlib.Path(sys.argv[1]))\n"
        "print(ascii(spec.description + case.question))"
    )
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output([sys.executable, "-c", script, path], env=env, text=True)
    assert printed.strip() == ascii("café商店")

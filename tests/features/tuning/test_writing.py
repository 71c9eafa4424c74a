import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant.errors import InputError
from calibrant.features.tuning.writing import write_back
from calibrant.files.suite_file import read_suite
from tests.support.fuzzing import examples


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.yaml",
            "\ufeff# é\r\nsystems:\r\n  d:\r\n    type: rag\r\n"
            "    documents: x\r\n    k: 1 # few\r\n",
            "\ufeff# é\r\nsystems:\r\n  d:\r\n    type: rag\r\n"
            "    documents: x\r\n    k: 8 # few\r\n"
            "    chunk_size: 500\r\n",
        ),
        (
            "a.yaml",
            "systems:\n  d: {type: rag, documents: [x]}  # ours",
            "systems:\n  d: {type: rag, k: 8, chunk_size: 500, documents: [x]}  # ours",
        ),
        (
            "a.json",
            '{"systems": {"d": {\n\t"type": "rag", "k": 2,\n\t"documents": "x"\n}}}',
            '{"systems": {"d": {\n\t"type": "rag", "k": 8,\n\t"documents": "x",\n'
            '\t"chunk_size": 500\n}}}',
        ),
    ],
)
def test_only_the_settings_change(project, name, before, after):
    path = project.write(name, before)
    write_back(path, "d", {"k": 8, "chunk_size": 500, "retrieval": "bm25"})
    assert path.read_bytes().decode() == after


def test_settings_shared_with_another_system_are_left_alone(project):
    text = "systems:\n  d: &d {type: rag, documents: x, k: 1}\n  e: *d\n"
    path = project.write("a.yaml", text)
    with pytest.raises(InputError, match="YAML alias"):
        write_back(path, "d", {"k": 8})
    assert path.read_text() == text


@examples(30)
@given(st.text() | st.booleans() | st.integers() | st.floats(-1e9, 1e9))
def test_any_value_of_a_parameter_reads_back(project, value):
    declared = "\n      p: |\n        Old.\n      q: {value: x}"
    system = f"type: python\n    target: a:b\n    parameters:{declared}"
    path = project.write("a.yaml", f"systems:\n  d:\n    {system}\n")
    write_back(path, "d", {"p": value, "q": value})
    assert read_suite(path).spec.systems["d"].values == {"p": value, "q": value}

import pytest

from calibrant.domain.case import Case
from calibrant.domain.system import PythonSpec
from calibrant.errors import InputError
from calibrant.systems.build import build_system


def build(folder, name):
    (folder / "built.py").write_text(
        "LIMIT = 3\ndef two(a, b): ...\ndef answer(question, k=2): return question * k\n"
    )
    spec = PythonSpec(type="python", target=f"built:{name}")
    return build_system(spec, name="app", pool=None, http=None, folder=folder)


async def test_a_function_beside_the_suite_answers(tmp_path):
    assert (await build(tmp_path, "answer").answer(Case(question="a"))).text == "aa"


@pytest.mark.parametrize(("name", "says"), [("LIMIT", "not a function"), ("two", "one argument")])
def test_what_cannot_take_a_question_is_refused(tmp_path, name, says):
    with pytest.raises(InputError, match=f"System 'app'.*{says}"):
        build(tmp_path, name)

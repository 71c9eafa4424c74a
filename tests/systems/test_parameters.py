import pytest


def suite_with(project, **system):
    tests = [{"question": "Q {{parameters.k}}", "references": ["A"]}]
    project.write("suite.yaml", {"tests": tests, "systems": {"app": system}})


def test_a_function_receives_them_and_each_value_is_a_release(project):
    project.write("tunable.py", "async def answer(q, k, prompt):\n    return f'{prompt} {k + 1}'")
    for k in (1, 2):
        parameters = {"prompt": "Hi", "k": {"value": k, "min": 1, "max": 5}}
        suite_with(project, type="python", target="tunable:answer", parameters=parameters)
        assert project.results(project.run())[0]["answer"] == f"Hi {k + 1}"
    [change] = project.json("releases", "diff", "app@2")["settings"]
    assert (change["key"], change["before"], change["after"]) == ("parameters.k", 1, 2)


def test_a_body_receives_them_as_data(project):
    server = project.serve(lambda request: "A")
    content = "{{parameters.prompt}}|{{question}}"
    body = {
        "model": "m",
        "messages": [{"role": "user", "content": content}],
        "n": "{{parameters.k}}",
    }
    suite_with(
        project,
        type="http",
        url=f"{server.base_url}/chat/completions",
        body=body,
        answer_path="choices.0.message.content",
        parameters={"prompt": "${HOME} {{question}}", "k": 3},
    )
    project.run()
    [sent] = (request.body for request in server.requests)
    assert sent["messages"][0]["content"] == "${HOME} {{question}}|Q {{parameters.k}}"
    assert sent["n"] == 3


@pytest.mark.parametrize(
    ("system", "cause"),
    [
        ({"parameters": {"k": 1}}, "the question and then k by name"),
        ({"parameters": {"k": {"value": 9, "min": 1, "max": 5}}}, "a number from 1 to 5"),
        ({"parameters": {"k": {"value": 1, "min": 1}}}, "less than its `max`"),
        ({"parameters": {"top k": 1}}, "no name for a parameter"),
    ],
)
def test_a_mistake_is_named(project, system, cause):
    project.write("untunable.py", "def answer(question):\n    return 'A'")
    suite_with(project, type="python", target="untunable:answer", **system)
    assert cause in project.cli("run", "suite.yaml", code=2).err


def test_a_parameter_that_is_never_sent_is_refused(project):
    suite_with(project, type="http", url=project.serve().base_url, parameters={"k": 1})
    assert "no place for its parameter k" in project.cli("run", "suite.yaml", code=2).err

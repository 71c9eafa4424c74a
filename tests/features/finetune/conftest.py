import pytest

from tests.support.finetune import SETTINGS, without_pytorch
from tests.support.project import numbered_tests


@pytest.fixture
def taught(project, monkeypatch):
    """A perfect run of 50 tests in groups of two, and launchers for a stand-in candidate."""
    without_pytorch(monkeypatch)
    project.serve()
    project.write("calibrant.toml", SETTINGS)
    tests = [test | {"group": f"g{n // 2}"} for n, test in enumerate(numbered_tests(50))]
    models = {name: project.model(name) for name in ("target", "tuned", "judge")}
    systems = {"bot": {"type": "chat", "model": "target", "prompt": "Be brief."}}
    project.judged_suite(tests, scorers=["exact-match"], models=models, systems=systems)
    return project.run()

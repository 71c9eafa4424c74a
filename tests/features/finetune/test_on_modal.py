"""Modal's service is played here. Each call must fit the installed SDK's own signature."""

import inspect
import shutil
from contextlib import contextmanager
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from tests.support.finetune import SETTINGS, pretend_to_train
from tests.support.project import numbered_tests
from tests.support.requirements import missing


def fitting(real, stand_in):
    signature = inspect.signature(real)
    owner = [None] * (next(iter(signature.parameters), "") in ("self", "cls"))

    def call(*arguments, **options):
        signature.bind(*owner, *arguments, **options)
        return stand_in(*arguments, **options)

    return call


def like(real_class, **stand_ins):
    return SimpleNamespace(**{n: fitting(getattr(real_class, n), f) for n, f in stand_ins.items()})


class Service:
    """A call is carried out when it is polled, unless `faults` has something to raise first."""

    def __init__(self, folder, monkeypatch):
        import modal

        from calibrant.features.finetune import on_modal
        from calibrant.features.finetune.programs import modal_app

        self.modal, self.app, self.folder = modal, modal_app, folder
        self.errors = modal.exception
        self.calls, self.cancelled, self.faults, self.notes = [], [], [], {}
        self.trained, self.crashes_on_spawn = 0, False
        volume = like(
            modal.Volume,
            batch_upload=self.batch_upload,
            read_file=lambda path: [(folder / path[1:]).read_bytes()],
            remove_file=lambda path, recursive: shutil.rmtree(folder / path[1:]),
            commit=lambda: None,
            reload=lambda: None,
        )
        for target, name, value in [
            (modal_app, "app", like(modal.App, deploy=lambda: None)),
            (modal_app, "volume", volume),
            (modal_app, "notes", like(modal.Dict, put=self.put, get=self.notes.get)),
            (modal_app, "MOUNT", str(folder)),
            (modal_app, "train", self.train),
            (on_modal, "POLL_SECONDS", 0),
        ]:
            monkeypatch.setattr(target, name, value)
        function_class, self.call_class = modal.Function, modal.FunctionCall
        function = like(function_class, with_options=self.with_options, spawn=self.spawn)
        sdk = SimpleNamespace(
            Function=like(function_class, from_name=lambda app, name: function),
            FunctionCall=like(self.call_class, from_id=self.from_id),
            Secret=like(modal.Secret, from_name=str),
            config=modal.config,
            current_function_call_id=fitting(modal.current_function_call_id, lambda: self.current),
        )
        self.function = function
        for module in (on_modal, modal_app):
            monkeypatch.setattr(module, "modal", sdk)

    def train(self, *arguments):
        self.trained += 1
        return pretend_to_train(*arguments)

    def put(self, key, value, skip_if_exists=False):
        if not (skip_if_exists and key in self.notes):
            self.notes[key] = value

    @contextmanager
    def batch_upload(self, force):
        def put_file(source, path):
            (self.folder / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, self.folder / path[1:])

        yield like(self.modal.volume.VolumeUploadContextManager, put_file=put_file)

    def with_options(self, **options):
        self.options = options
        return self.function

    def spawn(self, *arguments):
        self.calls.append(arguments)
        if self.crashes_on_spawn:
            self.crashes_on_spawn = False
            raise KeyboardInterrupt
        assert hasattr(self.call_class, "object_id")
        return SimpleNamespace(object_id=f"fc-{len(self.calls) - 1}")

    def from_id(self, call_id):
        def get(timeout):
            if self.faults:
                raise self.faults.pop(0)
            return self.carry_out(call_id)

        return like(self.call_class, get=get, cancel=lambda **_: self.cancelled.append(call_id))

    def carry_out(self, call_id):
        self.current = call_id
        return getattr(self.app, self.app.FUNCTION)(*self.calls[int(call_id[3:])])


@pytest.fixture
def service(project, monkeypatch):
    if find_spec("modal") is None:
        missing('the `modal` extra is not installed: pip install ".[modal]"')
    for name in ("MODAL_TOKEN_ID", "MODAL_TOKEN_SECRET"):
        monkeypatch.setenv(name, "made-up")
    backend = '[finetune.backends.cloud]\ntype = "modal"\ngpu = "A10"\nsecrets = ["hub"]\n'
    project.write("calibrant.toml", SETTINGS + backend)
    project.write("answers.jsonl", numbered_tests(1, answer="answer 0"))
    project.cli("grade", "answers.jsonl", "--scorer", "exact-match")
    return Service(project.folder / "volume", monkeypatch)


def train(project, code=0):
    return project.json("train-from-qa", "last", "--no-gate", code=code)


def test_a_job_is_followed_through_waits_faults_and_a_crash(project, service):
    service.faults = [TimeoutError(), service.errors.ConnectionError(), KeyboardInterrupt()]
    assert train(project, code=3)["status"] == "interrupted"
    assert project.json("tasks", "resume")["training"]["exampleCount"] == 8
    assert (len(service.calls), service.trained) == (1, 1)
    assert service.options == {"gpu": "A10", "timeout": 14_400, "secrets": ["hub"]}
    assert list(service.folder.iterdir()) == []
    project.cli("finetunes", "fetch", "last", "--out", "adapter")


@pytest.mark.parametrize("has_started", [True, False])
def test_a_call_whose_id_was_lost_is_still_the_only_job(project, service, has_started):
    service.crashes_on_spawn = True
    train(project, code=3)
    if has_started:
        service.carry_out("fc-0")
    else:
        service.faults = [KeyboardInterrupt()]
        project.json("tasks", "resume", code=3)
        service.carry_out("fc-0")
        assert service.carry_out("fc-1") == {"owner": "fc-0"}
    assert project.json("tasks", "resume")["status"] == "completed"
    assert (len(service.calls), service.current) == (1 if has_started else 2, "fc-0")


@pytest.mark.parametrize("name", ["FunctionTimeoutError", "OutputExpiredError"])
def test_modals_own_timeouts_do_not_mean_still_running(project, service, name):
    service.faults = [getattr(service.errors, name)()]
    assert name in train(project, code=3)["stopReason"]
    assert project.json("tasks", "resume")["status"] == "completed"
    assert (len(service.calls), service.current) == (2, "fc-1")


def test_cancelling_ends_a_job_that_nobody_follows(project, service):
    service.faults = [service.errors.AuthError("Token expired")]
    assert "Token expired" in train(project, code=3)["stopReason"]
    assert service.cancelled == []
    project.cli("tasks", "cancel", "last")
    assert service.cancelled == ["fc-0"] and list(service.folder.iterdir()) == []

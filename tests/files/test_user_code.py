import asyncio
import statistics
import subprocess
import sys
import threading
from contextvars import ContextVar

import pytest

from calibrant.errors import InputError
from calibrant.files.user_calls import call_user_code
from calibrant.files.user_code import load_object


def write(folder, **modules):
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in modules.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def test_suites_with_the_same_module_names_each_get_their_own(tmp_path):
    source = "import facts\ndef answer(): return facts.NAME"
    one, two = (write(tmp_path / name, bot=source, facts=f"NAME = {name!r}") for name in "ab")
    first, second = load_object("bot:answer", one), load_object("bot:answer", two)
    assert (first(), second()) == ("a", "b")
    assert load_object("bot:answer", one) is first
    with pytest.raises(InputError, match="no module 'bot'"):
        load_object("bot:answer", write(tmp_path / "empty"))


def test_an_import_inside_a_function_finds_its_sibling(tmp_path):
    source = "def answer():\n    import late\n    return late.X"
    answer = load_object("bot:answer", write(tmp_path / "a", bot=source, late="X = 1"))
    load_object("other:X", write(tmp_path / "b", other="X = 2"))
    assert answer() == 1


def test_a_module_named_like_a_library_replaces_nothing(tmp_path):
    assert load_object("statistics:MINE", write(tmp_path, statistics="MINE = 1")) == 1
    assert sys.modules["statistics"] is statistics


def test_packages_files_the_working_folder_and_installed_modules(tmp_path, monkeypatch):
    write(tmp_path / "shop", __init__="", data="X = 1", app="from . import data")
    suite = write(tmp_path / "evals")
    write(suite / "lib", helper="X = 2")
    monkeypatch.chdir(tmp_path)
    assert load_object("shop.app:data.X", suite) == 1
    assert load_object("lib/helper.py:X", suite) == 2
    assert load_object("statistics:mean", None) is statistics.mean


@pytest.mark.parametrize(
    ("target", "source", "says"),
    [
        ("bot", "", "module:name"),
        ("nowhere.py:answer", "", "no file"),
        ("bot:anser", "def answer(): ...", "Did you mean 'answer'"),
        ("bot:answer", "import not_installed_here", "not_installed_here"),
        ("bot:answer", "def (", "SyntaxError"),
        ("bot:answer", "\nraise SystemExit(2)", r"SystemExit: 2 \(bot.py, line 2\)"),
    ],
)
def test_mistakes_are_explained(tmp_path, target, source, says):
    with pytest.raises(InputError, match=says):
        load_object(target, write(tmp_path, bot=source))


async def test_sync_functions_run_side_by_side_on_reused_threads():
    barrier = threading.Barrier(50, timeout=10)

    def meet():
        barrier.wait()
        return threading.current_thread()

    threads = set(await asyncio.gather(*(call_user_code(meet) for _ in range(50))))
    assert len(threads) == 50
    assert await call_user_code(threading.current_thread) in threads


async def test_the_callers_context_reaches_the_thread():
    trace = ContextVar("trace")
    trace.set(7)
    assert await call_user_code(trace.get) == 7


def test_a_hung_function_does_not_block_exit():
    program = """
import asyncio, time
from calibrant.files.user_calls import call_user_code
async def main():
    await asyncio.wait([asyncio.create_task(call_user_code(time.sleep, 600))], timeout=0.05)
asyncio.run(main())
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=30)

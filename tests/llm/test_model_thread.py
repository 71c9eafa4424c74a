import asyncio
import subprocess
import sys
import threading

import pytest

from calibrant.llm.model_thread import in_model_thread


async def test_jobs_run_in_turn_off_the_loop_and_a_cancelled_one_never():
    gate, ran = threading.Event(), []
    first = asyncio.create_task(in_model_thread(lambda: gate.wait(5)))
    dropped = asyncio.create_task(in_model_thread(lambda: ran.append("dropped")))
    last = asyncio.create_task(in_model_thread(lambda: ran.append("last")))
    await asyncio.sleep(0.02)
    dropped.cancel()
    await asyncio.sleep(0.01)
    assert ran == []
    gate.set()
    assert await asyncio.gather(first, last) == [True, None]
    assert ran == ["last"]


async def test_an_error_reaches_its_caller_alone():
    with pytest.raises(ZeroDivisionError):
        await in_model_thread(lambda: 1 / 0)
    assert await in_model_thread(lambda: 2) == 2


def test_a_hung_job_does_not_keep_the_process_alive():
    program = """
import asyncio, time
from calibrant.llm import model_thread
model_thread._SECONDS_TO_FINISH = 0.1
try:
    asyncio.run(asyncio.wait_for(model_thread.in_model_thread(lambda: time.sleep(600)), 0.1))
except TimeoutError:
    print("gave up")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=30)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, b"gave up", b"")

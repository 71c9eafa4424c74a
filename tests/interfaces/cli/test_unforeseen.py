import subprocess
import sys

PROGRAM = """
import asyncio, contextlib, logging, socket, threading, unittest.mock
from calibrant.interfaces.cli.unforeseen import shorten_tracebacks

shorten_tracebacks()
threading.Thread(target=lambda: {}["thread"]).start()
logging.getLogger("library").error("It broke.", exc_info=ValueError("logged"))
logging.getLogger("library").error("Closing.", exc_info=KeyboardInterrupt())

socket.socketpair = unittest.mock.Mock(side_effect=KeyboardInterrupt)
with contextlib.suppress(KeyboardInterrupt):
    asyncio.new_event_loop()
"""


def test_a_failure_in_a_log_or_a_thread_is_told_without_its_traceback(monkeypatch):
    monkeypatch.delenv("CALIBRANT_DEBUG", raising=False)
    said = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True).stderr
    assert "KeyError: 'thread'" in said
    assert "It broke. ValueError: logged" in said
    assert (said.count("CALIBRANT_DEBUG=1"), said.count("\n")) == (2, 4)

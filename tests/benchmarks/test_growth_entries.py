import shlex

from benchmarks.growth import entries
from calibrant.interfaces.cli.root import Commands


def test_every_command_and_page_is_measured_or_says_why_not(monkeypatch):
    assert entries.unaccounted_for() == []
    dropped = ("runs show", "GET /people")
    fewer = [line for _, line in entries.ENTRIES if not line.startswith(dropped)]
    monkeypatch.setattr(entries, "ENTRIES", [(None, line) for line in fewer])
    assert entries.unaccounted_for() == ["GET /people", "runs show"]


def test_every_command_is_written_as_it_is_now_typed():
    for _, line in entries.ENTRIES:
        if not entries.is_page(line):
            command, words = Commands(name="calibrant"), shlex.split(line)
            while hasattr(command, "commands"):
                command = command.get_command(None, words.pop(0))
            assert not command.make_context(line, words).args, line

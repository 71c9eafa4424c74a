import shlex

from benchmarks.growth import entries, jobs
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


def test_a_known_excess_is_no_pass_and_fails_past_its_looser_bounds():
    def verdict(times, held_to):
        usual = jobs.Cost(cpu_ms=100, statements=5, steps=0, output_kb=1, memory_kb=100)
        return jobs.judged("constant", held_to, usual, usual._replace(cpu_ms=100 * times))

    assert verdict(1, "digest") == (jobs.KEPT, [])
    assert verdict(10, "digest") == (jobs.KNOWN, ["cpu_ms"])
    assert verdict(10, None) == verdict(100, "digest") == (jobs.FAILED, ["cpu_ms"])

from benchmarks.growth import entries


def test_every_command_and_page_is_measured_or_says_why_not(monkeypatch):
    assert entries.unaccounted_for() == []
    dropped = ("runs show", "GET /people")
    fewer = [line for _, line in entries.ENTRIES if not line.startswith(dropped)]
    monkeypatch.setattr(entries, "ENTRIES", [(None, line) for line in fewer])
    assert entries.unaccounted_for() == ["GET /people", "runs show"]

from tests.support.project import numbered_tests
from tests.support.server import Server


def test_an_expert_rates_a_servers_run_from_the_command_line(project, monkeypatch):
    project.write("table.jsonl", numbered_tests(6, answer="answer 1"))
    run = project.json("grade", "table.jsonl", "--scorer", "answer-match")["runs"][0]["id"]
    project.write("own.csv", "id,rating\n" + "".join(f"t{n},0.5\n" for n in range(1, 6)))
    with Server() as server:
        monkeypatch.setenv("CALIBRANT_SERVER", server.url)
        monkeypatch.setenv("CALIBRANT_API_KEY", server.key(user="ada"))
        project.cli("ratings", "import", "own.csv", "--run", run)
        assert f"{run}.0" in project.cli("ratings", "next").out
        assert project.cli("ratings", "sheet").out.count(run) == 1
        project.cli("ratings", "add", f"{run}.0", 0.5)
        assert project.cli("ratings", "list").out.count(" ada ") == 6
        report = project.json("ratings", "report", "table")
    assert report["runs"][0]["corrected"]["estimate"] == 0.5

"""The everyday commands, end to end on each database."""

from tests.support.project import finish


def test_run_compare_report_and_delete(any_database, project):
    project.serve()
    project.judged_suite()
    first, second = project.run("--max-cost", 1), project.run("--fail-under", 0.5)
    assert (first["score"], first["scoredCount"]) == (1, 4)
    assert project.calls("judge") == 4, "the second run's verdicts come from the cache"
    assert project.json("compare", second["id"], first["id"][:10])["pairCount"] == 4
    assert [result["testId"] for result in project.results(first)] == ["t0", "t1", "t2", "t3"]
    assert [release["id"] for release in project.json("releases", "list")["releases"]] == ["bot@1"]
    project.cli("runs", "delete", first["id"])
    assert [run["id"] for run in project.json("runs")["runs"]] == [second["id"]]
    assert (project.folder / ".calibrant" / "calibrant.db").exists() != any_database.is_postgresql


def test_a_capped_run_stops_and_resumes(any_database, project):
    project.serve()
    project.judged_suite()
    assert project.run("--max-cost", 0.000001, code=3)["status"] == "stopped"
    assert project.run("--resume", "--max-cost", 1)["scoredCount"] == 4


def test_documents_are_indexed_and_answers_may_hold_a_nul(any_database, project):
    project.write("docs/hours.md", "The shop opens at nine.")
    tests = [{"question": "When does the shop open?\0", "references": ["nine"]}]
    systems = {"docs": {"type": "rag", "documents": "docs"}}
    project.write(
        "suite.yaml", {"name": "s", "tests": tests, "systems": systems, "scorers": ["answer-match"]}
    )
    assert project.run()["score"] == 1
    assert project.results()[0]["question"].endswith("\0")
    project.cli("results", "run_\0", code=2)


def test_runs_started_together_on_an_empty_database(postgres, project):
    project.write("answers.csv", "question,answer,reference\nq,a,a\n")
    with postgres.empty_database() as url:
        command = ("grade", "answers.csv", "--json")
        started = [project.spawn(*command, CALIBRANT_DATABASE_URL=url) for _ in range(2)]
        assert [finish(process).run["score"] for process in started] == [1, 1]
